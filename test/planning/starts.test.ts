// Which definitions a repository's deploy starts from.
import { expect, test } from 'vitest';
import type { Options } from '../../server/src/analysis';
import { application, ARGO_CD, configMap, FLUX, kustomization, namespace, setUp, yaml } from '../support/memory';
import { useSmallRenderers } from '../support/small-renderers';
import { HOME } from './fleet';
import { REPOSITORY } from '../support/memory';
import { CHART_YAML, explained } from './fleet';

useSmallRenderers();

const at = (made: any, namespace?: string) => ({ ...made, metadata: { ...made.metadata, namespace } });
const SOURCE = { sourceRef: { kind: 'GitRepository', name: 'platform', namespace: 'flux-system' } };
const shop = (path: string, namespace?: string) => at(kustomization('shop', path, SOURCE), namespace);

test.each<[string, string | object, string[], Options?]>([
  ['replaces the live one', shop('./new', 'default'), ['new']],
  ["replaces the live one in the context's namespace", shop('./new'), ['new']],
  [
    'replaces the live one in the namespace of -n',
    at(kustomization('idle', './new')),
    ['new', 'old'],
    { namespace: 'flux-system' },
  ],
  ['comes beside one of another name', kustomization('blog', './new'), ['new', 'old']],
  ['comes beside one in another namespace', shop('./new', 'team'), ['new', 'old']],
  ["comes beside one outside its comment's namespace", `# applylens: -n team\n${yaml(shop('./new'))}`, ['new', 'old']],
  ['comes beside one of another kind', application('shop', 'new'), ['new', 'old']],
])('a definition that a person applies %s', async (_, written, deployed, flags) => {
  const folders = ['old', 'new', 'idle'].map((name) => [`${name}/a.yaml`, configMap(name, {}, HOME)]);
  const live = [...FLUX, ...ARGO_CD, namespace('team'), shop('./old', 'default'), kustomization('idle', './idle')];
  const project = setUp(Object.fromEntries(folders), { live, git: true });
  project.write({ 'start/a.yaml': written, 'old/a.yaml': configMap('old', { a: 'b' }, HOME) });
  const { objects } = await project.review({ repo: '.', files: ['start/a.yaml'], ...flags });
  const maps = objects.filter(({ kind }) => kind === 'ConfigMap');
  expect(maps.map(({ name }) => name).sort()).toEqual(deployed);
});

test('a helmfile in the folder is the input if no controller deploys the checkout', async () => {
  const project = setUp({ 'helmfile.yaml': { releases: [{ name: 'shop', chart: './chart' }] } }, { env: { PATH: '' } });
  for (const options of [{}, { offline: true }]) {
    const { objects, problems } = await project.check(options);
    const said = [...objects.flatMap(({ findings }) => findings), ...problems].map(({ message }) => message);
    expect(said).toEqual([expect.stringMatching(/helmfile/i)]);
  }
});

test('a file of definitions that cannot be read deploys nothing, and says why', async () => {
  const project = setUp(
    { 'root.yaml': `${yaml(application('root', 'apps'))}---\nkind: [\n`, 'apps/a.yaml': configMap('a') },
    { live: ARGO_CD },
  );
  const { objects, problems } = await project.check({ repo: '.', gitops: ['root.yaml'] });
  expect(explained({ objects, problems })).toMatchSnapshot();
});

test('a definition whose values cannot be read is a problem in its own file', async () => {
  const source = { repoURL: REPOSITORY, path: 'chart', helm: { values: '- a list' } };
  const files = {
    ...CHART_YAML,
    'chart/templates/a.yaml': configMap('a'),
    'clusters/shop.yaml': application('shop', 'chart', { source }),
  };
  const project = setUp(files, { live: [...ARGO_CD, application('root', 'clusters')] });
  expect((await project.check()).problems).toMatchObject([
    {
      message: expect.stringMatching(/^helm\.values cannot be read/),
      location: { file: project.path('clusters/shop.yaml'), range: { start: { line: 13 } } },
    },
  ]);
});

test('a definition whose source is missing is named, and a new one that is refused still shows what it would deploy', async () => {
  const lost = kustomization('lost', './apps', { sourceRef: { kind: 'GitRepository', name: 'none' } });
  const refused = {
    ...kustomization('shop', './apps'),
    metadata: { name: 'shop', namespace: 'flux-system', labels: { a: '?' } },
  };
  const project = setUp(
    { 'apps/a.yaml': configMap('a', {}, HOME) },
    { live: [...FLUX, kustomization('root', './clusters')] },
  );
  expect(explained(await project.write({ 'clusters/a.yaml': lost }).check())).toMatchSnapshot();
  expect(explained(await project.write({ 'clusters/a.yaml': refused }).check())).toMatchSnapshot();
});
