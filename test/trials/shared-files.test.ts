// A fix to a file that several units deploy is tried in each of them.
import { describe, expect, test } from 'vitest';
import { application, ARGO_CD, configMap, setUp } from '../support/memory';
import { type Project } from '../support/memory';

const into = (name: string, namespace: string) => {
  const destination = { server: 'https://kubernetes.default.svc', namespace };
  const syncPolicy = { automated: { prune: true }, syncOptions: ['ServerSideApply=true'] };
  return application(name, 'shop', { destination, syncPolicy });
};

/** Two ConfigMaps are deployed twice, and an operator has changed both in `default`. */
async function titlesWith(...editsInOther: object[]) {
  const files = { 'shop/all.yaml': ['a', 'b'].map((name) => configMap(name, { k: '1', other: '1' })) };
  const project = setUp(files, { live: [...ARGO_CD, into('one', 'default'), into('two', 'kube-public')] });
  await project.deploy();
  for (const name of ['a', 'b']) await project.cluster.patch(`cm/${name}`, { data: { k: `${name}2` } }, 'operator');
  for (const edit of editsInOther) await project.cluster.patch('cm/a', edit, 'operator', { namespace: 'kube-public' });
  const { objects } = await project.check();
  const findings = objects.filter(({ namespace }) => namespace === 'default').flatMap(({ findings }) => findings);
  const fixes = await Promise.all(findings.map((finding) => finding.fixes()));
  return fixes
    .flat()
    .flatMap(({ title, preferred, ignores, command }) =>
      ignores || command ? [] : `${preferred ? '* ' : ''}${title}`,
    );
}

describe('a fix to a shared file', () => {
  test('says what it changes in the other unit, and is then not preferred', async () => {
    expect(await titlesWith()).toMatchSnapshot();
  });

  test('stays preferred where the other unit keeps its values', async () => {
    expect(await titlesWith({ data: { k: '2' } }, { data: { k: '1' } })).toMatchSnapshot();
  });

  test('is not offered if the other unit would then be refused', async () => {
    const titles = await titlesWith({ immutable: true });
    expect(titles.filter((title) => title.includes('a2'))).toEqual([]);
    expect(titles.filter((title) => title.includes('b2'))).toHaveLength(2);
  });
});

describe('what is said of the other unit', () => {
  /** The fixes that match the value which an operator has set in `default`. */
  async function matching(made: (value: string) => any, prepare?: (project: Project) => unknown) {
    const live = [...ARGO_CD, into('one', 'default'), into('two', 'kube-public')];
    const project = setUp({ 'shop/all.yaml': made('1') }, { live });
    await project.deploy();
    await project.cluster.patch(`${made('').kind.toLowerCase()}/a`, made('2'), 'operator');
    await prepare?.(project);
    const { findings } = (await project.check()).objects.find(({ namespace }) => namespace === 'default')!;
    return (await findings[0]!.fixes())
      .filter(({ title }) => title.startsWith('Match'))
      .map(({ title, preferred }) => [title, preferred]);
  }
  const map = (k: string) => configMap('a', { k });

  test('a unit that is refused either way does not stop the fix', async () => {
    const refused = (project: Project) =>
      project.cluster.patch('cm/a', { data: { k: '3' }, immutable: true }, 'operator', { namespace: 'kube-public' });
    expect(await matching(map, refused)).toMatchSnapshot();
  });

  test('a unit whose object cannot be read is named', async () => {
    expect(await matching(map, ({ cluster }) => cluster.forbid('ConfigMap', 'kube-public'))).toMatchSnapshot();
  });

  test('a unit that lacks the object yet will create it either way', async () => {
    expect(await matching(map, ({ cluster }) => cluster.remove('ConfigMap', 'a', 'kube-public'))).toMatchSnapshot();
  });
});
