// Separate commands of one run, and steps that only some tools have, on units that are made for the test.
import { expect, test } from 'vitest';
import { readManifests } from '../../server/src/manifest/reader';
import { refusal, standIn } from '../../server/src/plan/step';
import { planUnits } from '../../server/src/planning/planner';
import { TOOLS } from '../../server/src/tools/tools';
import { Scene } from '../../server/src/units/scene';
import { type UnitBuild, EMPTY, readyUnit } from '../../server/src/units/unit';
import { Workspace } from '../../server/src/units/workspace';
import { World } from '../../server/src/world/world';
import { mapTree } from '../support/map-tree';
import { configMap, namespace, TestCluster, yaml } from '../support/memory';
import { BAD, WEB } from './fleet';

const identityOf = (name: string) => standIn('Release', name);

function unit(name: string, objects: object[], build: Partial<UnitBuild> = {}, ...needs: string[]) {
  const { manifests } = readManifests(yaml(...objects), `/${name}.yaml`);
  const info = { key: name, name, identity: identityOf(name), entry: '', flags: { given: {}, fallback: {} } };
  const ready = readyUnit(info, { ...EMPTY, manifests, ...build });
  return { ...ready, unit: { ...ready.unit, waitsFor: needs.map(identityOf) } };
}

async function planned(units: ReturnType<typeof unit>[], cluster = new TestCluster()) {
  const host = { env: {}, cwd: '/', log: () => undefined, trusted: true };
  const world = new World(cluster, cluster.reader);
  const plans = await planUnits(
    units,
    new Scene(new Workspace(mapTree(new Map()), {}, host), TOOLS, async () => world),
  );
  return plans.flatMap(({ items }) =>
    items.map(({ step: { outcome, identity, blockedBy } }) =>
      [outcome, identity.name, blockedBy?.why].join(' ').trim(),
    ),
  );
}

const PROBLEM: any = { message: 'It cannot be read.' };
const inNew = (name: string) => configMap(name, {}, { namespace: 'new' });

test.each<[string, ReturnType<typeof unit>, string[]]>([
  ['succeeds', unit('db', [WEB]), ['create c', 'create b', 'create web']],
  [
    'is refused',
    unit('db', [WEB, BAD]),
    ['create c top needs api, which fails', 'create b api needs db, which fails', 'create web', 'rejected Bad_Name'],
  ],
  [
    'cannot be read',
    unit('db', [], { problems: [PROBLEM] }),
    ['create c top needs api, which fails', 'create b api needs db, which fails'],
  ],
])('commands wait, also through another, for one that %s', async (_, db, expected) => {
  const units = [unit('top', [configMap('c')], {}, 'api'), unit('api', [configMap('b')], {}, 'db'), db];
  expect(await planned(units)).toEqual(expected);
});

test('a command does not wait for one that it does not need', async () => {
  const units = [unit('api', [WEB], {}, 'db'), unit('db', [configMap('db')]), unit('other', [BAD])];
  expect(await planned(units)).toEqual(['create web', 'create db', 'rejected Bad_Name']);
});

test('a refusal that belongs to no manifest stops the whole unit, which then lends nothing', async () => {
  const otherSteps = async () => [refusal({ identity: standIn('Chart', 'shop') }, 'Helm', 'It is too large.')];
  const units = [unit('one', [namespace('new')], { procedure: { otherSteps } }), unit('two', [inNew('web')])];
  expect(await planned(units)).toEqual(['create new the Chart shop is refused', 'rejected shop', 'rejected web']);
});

test('a unit whose deletions cannot be worked out says so, and is still planned', async () => {
  const otherSteps = () => Promise.reject(new Error('A fault.'));
  expect(await planned([unit('one', [WEB], { procedure: { otherSteps } })])).toEqual(['create web', 'unknown one']);
});

test('a namespace that the tool makes serves its objects and those of others, and a live one stays as it is', async () => {
  const units = [unit('one', [inNew('a')], { implied: [namespace('new')] }), unit('two', [inNew('b')])];
  expect(await planned(units)).toEqual(['create a', 'create b']);
  const leaving = {
    ...namespace('new', { deletionTimestamp: '2026-01-01T00:00:00Z' }),
    status: { phase: 'Terminating' },
  };
  expect(await planned(units, new TestCluster(leaving))).toEqual(['rejected a', 'rejected b']);
});

test("a unit's own namespace is that of its objects that name none", async () => {
  const units = [unit('one', [configMap('a'), WEB], { namespace: 'lost' })];
  expect(await planned(units)).toEqual(['rejected a', 'create web']);
});
