import fc, { type Arbitrary } from 'fast-check';
import type { Cluster } from '../../../../server/src/cluster/cluster';
import { atVersion, type History, type Step } from '../history';
import { type Species, SPECIES } from '../manifests';
import { imperativeStep, revisions } from '../random';
import { put } from '../steps';
import { keep, mark, upgrade, type Upgrade } from './steps';

const weighted = <T>(...choices: [number, Arbitrary<T>][]) =>
  fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })));

const method = weighted<Upgrade>(
  [5, fc.constant({ major: 3 })],
  [5, fc.constantFrom({ major: 4 }, { major: 4, serverSide: 'auto' })],
  [4, fc.constant({ major: 4, serverSide: true })],
  [2, fc.constant({ major: 4, serverSide: false })],
  [2, fc.constant({ major: 4, serverSide: true, forceConflicts: true })],
  [1, fc.constant({ major: 4, forceConflicts: true })],
);
const how = fc.tuple(method, fc.nat(7)).map(([flags, die]): Upgrade => ({ ...flags, failsLater: die === 0 }));

function historyOf(cluster: Cluster, species: Species): Arbitrary<History> {
  const { apiVersion, kind, plural, definition } = species;
  return species.body.chain((original) => {
    const manifest = revisions(species, original);
    const upgrading = (body: Arbitrary<any>) =>
      fc.tuple(how, body).map(([flags, sent]) => upgrade(cluster, flags, sent));
    const dropping = how.map((flags) => upgrade(cluster, { ...flags, forceConflicts: false }));
    const outsider = put('kubectl-create', original);

    const opening = weighted<Step[]>(
      [8, fc.tuple(upgrading(fc.constant(original)))],
      [1, fc.constant([outsider, mark])],
      [1, upgrading(manifest).map((refused) => [outsider, refused, mark])],
    );
    const meddling = weighted([12, imperativeStep(species, manifest)], [1, fc.constant(keep)]);
    const release = weighted(
      [14, upgrading(manifest)],
      [2, dropping],
      [definition ? 1 : 0, upgrading(manifest).map((step) => atVersion('example.com/v1beta1', step))],
    );
    const episode = fc.tuple(fc.array(meddling, { maxLength: 3 }), release).map(([others, step]) => [...others, step]);
    return fc
      .tuple(opening, fc.array(episode, { minLength: 2, maxLength: 3 }))
      .map(([first, later]) => ({ apiVersion, kind, plural, definition, steps: [...first, ...later.flat()] }));
  });
}

/** Releases of one object each, upgraded by both Helms while others write to it. One seed gives the same histories. */
export function helmHistories(cluster: Cluster, count: number, seed: number): History[] {
  const { Deployment, Widget } = SPECIES;
  const all = [...Object.values(SPECIES), Deployment, Deployment, Widget, Widget];
  return fc.sample(fc.oneof(...all.map((species) => historyOf(cluster, species))), {
    numRuns: count,
    seed,
    unbiased: true,
  });
}
