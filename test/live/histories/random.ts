import fc, { type Arbitrary } from 'fast-check';
import type { KubectlFlags } from '../../../server/src/tools/kubectl/send/apply';
import { dice, edited, excerpt } from './edits';
import { atVersion, type History, type Step } from './history';
import { type Species, SPECIES } from './manifests';
import { jsonPatch, mergePatch, strategicPatch } from './patches';
import { apply, patch, put, scale } from './steps';

const CLIENT_SIDE: KubectlFlags[] = [...Array(4).fill({ serverSide: false }), { serverSide: false, manager: 'ci' }];
const SERVER_SIDE: KubectlFlags[] = ['kubectl', 'ci', 'operator'].flatMap((manager) => [
  { serverSide: true, manager },
  { serverSide: true, manager, force: true },
]);
const updater = fc.constantFrom('kubectl-edit', 'controller', 'ci');

/** Manifests of one object: mostly edits of one original, as in a repository, and at times an unrelated one. */
export function revisions({ body }: Species, original: any): Arbitrary<any> {
  const edit = fc.tuple(body, dice).map(([donor, rolls]) => edited(original, donor, rolls));
  return fc.oneof({ arbitrary: edit, weight: 3 }, body);
}

/** A write that is not an apply: a patch of any type, a scale, or a replacement. */
export function imperativeStep(species: Species, manifest: Arbitrary<any>): Arbitrary<Step> {
  const patching = fc.tuple(updater, manifest, dice).map(([manager, body, rolls]): Step => {
    const choice = rolls[11]! % 4;
    if (choice === 0) {
      return (subject) => patch({ type: 'json', manager, patch: jsonPatch(body, subject.live ?? {}, rolls) })(subject);
    }
    if (choice === 1 || species.definition) return patch({ type: 'merge', manager, patch: mergePatch(body, rolls) });
    return patch({ type: 'strategic', manager, patch: strategicPatch(body, rolls) });
  });
  const scaling = fc.tuple(updater, fc.constantFrom(0, 1, 2, 7)).map(([manager, count]) => scale(manager, count));
  const replacing = fc.tuple(updater, manifest).map(([manager, body]) => put(manager, body));
  return fc.oneof(
    { arbitrary: patching, weight: 20 },
    { arbitrary: scaling, weight: species.scalable ? 8 : 0 },
    { arbitrary: replacing, weight: 3 },
    fc.constant(patch({ type: 'merge', patch: { metadata: { managedFields: [{}] } } })),
  );
}

/**
 * kubectl parses the whole OpenAPI document again for each object that it patches, which takes 0.1 s. So only every
 * fifth history does that; the others use the same rules as they are compiled into kubectl.
 */
function applyCheaply(flags: KubectlFlags, body: object): Step {
  return (subject) => {
    const asUsual = flags.serverSide || /[05]$/.test(subject.name);
    return apply(flags, body, asUsual ? [] : ['--openapi-patch=false'])(subject);
  };
}

function historyOf(species: Species): Arbitrary<History> {
  return species.body.chain((original) => {
    const manifest = revisions(species, original);
    const part = fc.tuple(manifest, dice).map(([body, rolls]) => excerpt(body, rolls));
    const applying = (flags: KubectlFlags[], body: Arbitrary<any>) =>
      fc.tuple(fc.constantFrom(...flags), body).map(([chosen, sent]) => applyCheaply(chosen, sent));
    const first = fc.oneof(
      applying(CLIENT_SIDE, fc.constant(original)),
      applying(SERVER_SIDE, fc.constant(original)),
      updater.map((manager) => put(manager, original)),
    );
    const write = fc.oneof(
      { arbitrary: applying(CLIENT_SIDE, manifest), weight: 4 },
      { arbitrary: applying(SERVER_SIDE, manifest), weight: 6 },
      { arbitrary: applying(SERVER_SIDE, part), weight: 2 },
      { arbitrary: imperativeStep(species, manifest), weight: 5 },
    );
    const { apiVersion, kind, plural, definition } = species;
    const atOldVersion = write.map((step) => atVersion('example.com/v1beta1', step));
    const later = fc.oneof({ arbitrary: write, weight: 30 }, { arbitrary: atOldVersion, weight: definition ? 1 : 0 });
    const steps = fc.tuple(first, fc.array(later, { minLength: 4, maxLength: 7 }));
    return steps.map(([head, tail]) => ({ apiVersion, kind, plural, definition, steps: [head, ...tail] }));
  });
}

/** The same seed gives the same histories. */
export function randomHistories(count: number, seed: number): History[] {
  const { Deployment, Service, Widget } = SPECIES;
  const all = [...Object.values(SPECIES), Deployment, Service, Widget, Widget];
  return fc.sample(fc.oneof(...all.map(historyOf)), { numRuns: count, seed, unbiased: true });
}
