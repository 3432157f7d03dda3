// Random repositories and random edits. The review of each must be the difference of two whole plans: one of the base,
// and one of the change once real git has committed it.
import { existsSync, lstatSync, mkdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import type { ObjectReport, Report } from '../../server/src/analysis';
import { commit, git } from '../support/git';
import * as make from '../support/memory';
import { type Files, lineOf, type Project, REPOSITORY, setUp } from '../support/memory';

type Tool = 'flux' | 'argocd';

/** One unit, one of its files, and another unit. */
interface Pick {
  tool: Tool;
  unit: string;
  other: string;
  file: string;
}

const UNITS = ['shop', 'wiki', 'blog'];

function definition(tool: Tool, unit: string, { path = unit, prune = true, revision = 'main' } = {}) {
  if (tool === 'argocd') {
    return make.application(unit, path, {
      project: 'apps',
      source: { repoURL: REPOSITORY, path, targetRevision: revision },
      destination: { name: 'in-cluster', namespace: unit },
      syncPolicy: { automated: { prune } },
    });
  }
  const postBuild = { substituteFrom: [{ kind: 'ConfigMap', name: 'variables', optional: true }] };
  const sourceRef = { kind: 'GitRepository', name: revision === 'main' ? 'platform' : revision };
  return make.kustomization(unit, path, { prune, sourceRef, targetNamespace: unit, postBuild });
}

function appProject(namespace: string) {
  const spec = { sourceRepos: ['*'], destinations: [{ server: '*', name: '*', namespace }] };
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'AppProject',
    metadata: { name: 'apps', namespace: 'argocd' },
    spec,
  };
}

const variables = (region: string) => make.configMap('variables', { region }, { namespace: 'flux-system' });
const widget = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'widget' }, spec: { size: 5 } };

function filesOf(tool: Tool): Files {
  const files: Files = {
    'root/base.yaml': tool === 'flux' ? make.kustomization('base', 'base') : make.application('base', 'base'),
    'base/namespaces.yaml': UNITS.map((unit) => make.namespace(unit)),
    'base/widgets.yaml': make.crd('example.com/v1', 'Widget'),
    'base/settings.yaml': tool === 'flux' ? variables('north') : appProject('*'),
    'wiki/widget.yaml': widget,
    'common/linked.yaml': make.configMap('linked', { a: '1' }),
  };
  for (const unit of UNITS) {
    files[`root/${unit}.yaml`] = definition(tool, unit);
    files[`${unit}/data.yaml`] = make.claim('data');
    files[`${unit}/settings.yaml`] = make.configMap('settings', { region: '${region:=none}' });
  }
  return files;
}

const isFile = (project: Project, name: string) => lstatSync(project.path(name), { throwIfNoEntry: false })?.isFile();

/** Each does nothing if an earlier edit has taken away what it needs. */
const EDITS: Record<string, (project: Project, pick: Pick) => unknown> = {
  value: (project, { unit }) => project.write({ [`${unit}/settings.yaml`]: make.configMap('settings', { a: '2' }) }),
  comment: (project, { file }) =>
    isFile(project, file) && project.write({ [file]: `# A comment.\n${readFileSync(project.path(file), 'utf8')}` }),
  add: (project, { unit }) => project.write({ [`${unit}/more.yaml`]: make.configMap('more') }),
  'add ignored': (project, { unit }) =>
    project.write({ [`${unit}/local.yaml`]: make.configMap('local'), [`${unit}/.gitignore`]: 'local.yaml\n' }),
  'empty the file': (project, { file }) => isFile(project, file) && project.write({ [file]: '# Nothing.\n' }),
  remove: (project, { file }) => isFile(project, file) && project.write({ [file]: null }),
  'empty the folder': (project, { unit }) => {
    if (existsSync(project.path(unit))) mkdirSync(project.write({ [unit]: null }).path(unit));
  },
  rename: (project, { unit, file }) =>
    isFile(project, file) && renameSync(project.path(file), project.path(`${unit}/renamed.yaml`)),
  'turn into a link': (project, { unit, file }) => {
    if (!isFile(project, file)) return;
    const target = `common/${file.replace('/', '-')}`;
    renameSync(project.path(file), project.path(target));
    symlinkSync(join('..', target), project.path(file));
    return unit;
  },
  'edit behind a link': (project) => project.write({ 'common/linked.yaml': make.configMap('linked', { a: '2' }) }),
  'take out of git': (project, { file }) => {
    git(project.root, 'rm', '--quiet', '--cached', '--force', '--ignore-unmatch', file);
    project.write({ '.gitignore': `/${file}\n` });
  },
  'leave out of the source': (project, { tool, unit, file }) =>
    project.write(
      tool === 'flux'
        ? { '.sourceignore': `/${file}\n` }
        : { [`${unit}/.argocd-source.yaml`]: { directory: { exclude: 'data.yaml' } } },
    ),
  break: (project, { unit }) => project.write({ [`${unit}/broken.yaml`]: 'apiVersion: v1\nkind: [\nmetadata: {}\n' }),
  'drop the unit': (project, { unit }) =>
    isFile(project, `root/${unit}.yaml`) && project.write({ [`root/${unit}.yaml`]: null }),
  'new unit': (project, { tool }) =>
    project.write({ 'root/new.yaml': definition(tool, 'default', { path: 'common' }) }),
  'other path': (project, { tool, unit }) =>
    project.write({ [`root/${unit}.yaml`]: definition(tool, unit, { path: 'common' }) }),
  'no pruning': (project, { tool, unit }) =>
    project.write({ [`root/${unit}.yaml`]: definition(tool, unit, { prune: false }) }),
  'other revision': (project, { tool, unit }) =>
    project.write({ [`root/${unit}.yaml`]: definition(tool, unit, { revision: 'old' }) }),
  'what units read': (project, { tool, unit }) =>
    project.write({ 'base/settings.yaml': tool === 'flux' ? variables('south') : appProject(unit) }),
  'take over': (project, { unit, other }) =>
    project.write({ 'base/taken.yaml': make.configMap('settings', { by: other }, { namespace: unit }) }),
  'drop a namespace': (project, { unit }) =>
    project.write({
      'base/namespaces.yaml': UNITS.filter((each) => each !== unit).map((each) => make.namespace(each)),
    }),
  'stricter CRD': (project) => {
    const stricter = make.crd('example.com/v1', 'Widget');
    const spec = { type: 'object', properties: { other: { type: 'string' } } };
    stricter.spec.versions[0].schema.openAPIV3Schema = { type: 'object', properties: { spec } };
    project.write({ 'base/widgets.yaml': stricter });
  },
};

/** Tries each kind of edit alone, and then `mixes` of several. */
export async function reviewRandomChanges(tool: Tool, mixes: number, seed: number, env?: NodeJS.ProcessEnv) {
  const old = make.gitRepository('old', { ref: { tag: 'old' } });
  const live =
    tool === 'flux'
      ? [...make.FLUX, old, make.kustomization('root', 'root')]
      : [...make.ARGO_CD, make.application('root', 'root')];
  const project = setUp(filesOf(tool), { git: true, live, env });
  const { root } = project;
  git(root, 'switch', '--quiet', 'main');
  git(root, 'tag', 'old');
  symlinkSync('../common/linked.yaml', project.path('blog/linked.yaml'));
  commit(root, Object.fromEntries(UNITS.map((unit) => [`${unit}/late.yaml`, make.yaml(make.claim('late'))])));
  await project.deploy();
  await project.cluster.patch('configmap/settings', { data: { region: 'by hand' } }, 'kubectl-edit', {
    namespace: 'blog',
  });
  const base = await project.check();

  const unit = fc.constantFrom(...UNITS);
  const pick = fc.record({ unit, other: unit, name: fc.constantFrom('data', 'settings') });
  const kinds = Object.keys(EDITS);
  const several = fc.uniqueArray(fc.constantFrom(...kinds), { minLength: 2, maxLength: 4 });
  const changes = [...kinds.map((kind) => [kind]), ...fc.sample(several, { seed, numRuns: mixes })];
  const picks = fc.sample(pick, { seed, numRuns: changes.flat().length });
  let withChanges = 0;
  for (const change of changes) {
    git(root, 'switch', '--quiet', '--force-create', 'change', 'main');
    const story = change.map((kind) => {
      const { name, ...units } = picks.pop()!;
      EDITS[kind]!(project, { tool, ...units, file: `${units.unit}/${name}.yaml` });
      return `${kind} ${units.unit}/${name}`;
    });
    const review = await project.review();
    commit(root);
    git(root, 'clean', '-dfxq');
    const head = await project.check();
    const before = new Set(base.objects.map(gistOf));
    const difference = head.objects.filter((object) => !before.has(gistOf(object)));
    expect(summaryOf(review), story.join(', ')).toEqual(summaryOf({ ...head, objects: difference }));
    withChanges += Number(difference.length > 0);
  }
  expect(withChanges).toBeGreaterThan(changes.length / 2);
}

function gistOf(object: ObjectReport): string {
  const { managedFields, ...metadata } = (object.result()?.metadata ?? {}) as any;
  // It makes no difference whether a request that changes nothing is sent.
  const line = object.outcome === 'unchanged' ? lineOf(object).replace(/ \(blocked by [^)]*\)/, '') : lineOf(object);
  return JSON.stringify([line, object.unit.key, { ...object.result(), metadata }]);
}

function summaryOf({ objects, problems }: Report) {
  return { objects: objects.map(gistOf).sort(), problems: problems.map(({ message }) => message).sort() };
}
