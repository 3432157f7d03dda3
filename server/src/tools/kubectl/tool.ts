import { basename, dirname, join, parse } from 'node:path';
import { namesKubectl } from '../choose';
import { stringAt } from '../../engine/json';
import type { Identity } from '../../engine/object';
import { Undecided } from '../../findings/not-checked';
import { yamlIn } from '../../manifest/yaml-document';
import { mergeOptions, type Options } from '../../options/options';
import { standIn, unchecked } from '../../plan/step';
import type { Rendering } from '../../render/environment';
import { KUSTOMIZATION_NAMES } from '../../render/kustomize/kustomization';
import { KUSTOMIZE } from '../../render/kustomize/render';
import { boundaryOf } from '../../tree/boundary';
import type { Scene } from '../../units/scene';
import type { Finder, Tool } from '../../units/tool';
import { type UnitBuild, EMPTY, type Flags, type Unit } from '../../units/unit';
import type { Workspace } from '../../units/workspace';
import { buildWhole, gapsOf, type Kustomized, NEEDS_FLAG } from '../kustomize';
import { KUBECTL_AUDITING } from './auditing';
import { chooseKubectl } from './choose';
import { KUBECTL_ORDER } from './order';
import { inApplySet, pruningOf, pruningOfFiles } from './prune';

const KUSTOMIZATIONS: Finder = {
  async named(given, { workspace }) {
    const dir = given.kustomize;
    if (!dir) return undefined;
    return [kustomizeUnit(dir, { given, fallback: await workspace.fallback(kustomizationFile(dir)) }, workspace)];
  },

  async said(asked, { workspace }) {
    const dir = asked.said.kustomize;
    return dir ? [kustomizeUnit(dir, await asked.flagsWith(asked.file, kustomizationFile(dir)), workspace)] : undefined;
  },

  async around(asked, { workspace }) {
    const { file, isManifest, chosen, given } = asked;
    const dirs = await workspace.overlays.using(file);
    const isExact = isManifest && chosen === 'named' && namesKubectl(given);
    if (dirs.length === 0 || (isExact && !(await workspace.overlays.isPatch(file)))) return undefined;
    return Promise.all(
      dirs.map(async (dir) => kustomizeUnit(dir, await asked.flagsWith(kustomizationFile(dir), file), workspace)),
    );
  },
};

export const KUBECTL: Tool = {
  name: 'kubectl',
  auditing: KUBECTL_AUDITING,
  // It leaves no mark of its own. It is what is left when no other tool has.
  hasMarked: () => false,
  choose: (lookup) => inApplySet(chooseKubectl(lookup), lookup),
  order: KUBECTL_ORDER,
  pruning: pruningOfFiles,
  finders: [KUSTOMIZATIONS],
};

/** The file that rules name a kustomization by. */
function kustomizationFile(dir: string): string {
  return join(dir, 'kustomization.yaml');
}

function identityOf(dir: string): Identity {
  return standIn('Kustomization', basename(dir));
}

function kustomizeUnit(dir: string, flags: Flags, workspace: Workspace): Unit {
  return {
    key: `kustomization ${dir}`,
    name: `the kustomization ${workspace.shorten(dir)}`,
    identity: identityOf(dir),
    entry: kustomizationFile(dir),
    folder: dir,
    flags,
    render: (scene) => build(dir, flags, scene),
  };
}

async function build(dir: string, { given, fallback }: Flags, scene: Scene): Promise<UnitBuild> {
  const { workspace } = scene;
  const text = await workspace.tree.read(kustomizationFile(dir)).catch(() => '');
  if (stringAt(yamlIn(text), 'kind') === 'Component') {
    throw new Undecided('fragment', 'This is a Kustomize component. Check an overlay that uses it.');
  }
  const options = mergeOptions([given, fallback]);
  const rendering = await renderingOf(dir, options, given.kustomize === undefined, scene);
  const { manifests, problems, sources, notes, inputs, gaps } = rendering;
  const entry = sources.find((file) => dirname(file) === dir && KUSTOMIZATION_NAMES.includes(basename(file)));
  // With `-f`, the files are what is applied, and the kustomization is only how they are seen.
  const prunes = !given.files && problems.length === 0 && gaps.length === 0;
  return {
    ...EMPTY,
    manifests,
    problems,
    sources,
    notes,
    inputs,
    steps: gaps.map((gap) => unchecked({ identity: identityOf(dir) }, gap)),
    procedure: { otherSteps: prunes ? pruningOf(manifests, options, scene) : undefined },
    entry,
    // `kubectl apply -k` takes neither flag, so such a build is piped into it.
    input: rendering.hasCharts || options.unrestricted ? ['-f', '-'] : ['-k', workspace.shorten(dir)],
  };
}

/** A kustomization that `isFound`, and not named with `-k`, is taken to be built with the flag that its charts need. */
async function renderingOf(
  dir: string,
  options: Options,
  isFound: boolean,
  scene: Scene,
): Promise<Rendering & Pick<Kustomized, 'notes' | 'inputs' | 'gaps' | 'hasCharts'>> {
  const { enableHelm = isFound, unrestricted } = options;
  const plain = unrestricted ? undefined : await scene.render(KUSTOMIZE, dir);
  if (plain && !plain.needsMore) return { ...plain, notes: [], inputs: [], gaps: gapsOf(plain) };
  const root =
    (await boundaryOf(dir, scene.workspace.environment)) ?? (unrestricted ? scene.workspace.cwd : parse(dir).root);
  return buildWhole(
    { dir, root, settings: [], unrestricted, allowsGaps: true },
    enableHelm ? {} : { refusal: NEEDS_FLAG },
    options,
    scene,
  );
}
