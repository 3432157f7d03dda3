// Plants a value along each route, edits at random, and searches all that is said. ROUNDS=20 makes a long run.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { everyOutput } from './outputs';
import { deployed, objectsOf, PLACES, ROUTES } from './routes';

const ROUNDS = Number(process.env.ROUNDS ?? 1);
const MARK = 'cnry';

const story = fc.record({
  // One that looks random, and one that looks like any name.
  value: fc.constantFrom(`${MARK}7f3a9cq2x`, `${MARK}-horse7`),
  dropped: fc.subarray([...PLACES]),
  kept: fc.subarray([...PLACES], { maxLength: 3 }),
  isEditedByHand: fc.boolean(),
  secret: fc.constantFrom('as it was', 'changed', 'unreadable'),
  lookup: fc.boolean(),
});

const cases = Object.keys(ROUTES).flatMap((route, i) =>
  fc.sample(story, { seed: Number(process.env.SEED ?? 1) + i, numRuns: ROUNDS }).map((each) => ({ route, ...each })),
);

// A review once skipped the parent of this HelmRelease, and so took the Secret's old value for an ordinary one.
cases.push({
  route: 'substituted into values',
  value: `${MARK}-horse7`,
  dropped: ['annotation'],
  kept: [],
  isEditedByHand: false,
  secret: 'changed',
  lookup: false,
});

test.each(cases)('$route: $value, dropped from $dropped, its Secret $secret', async (given) => {
  const { value, dropped, kept, isEditedByHand, secret } = given;
  const route = ROUTES[given.route]!;
  // A name like any other cannot be told from a secret once the Secret is unknown, or if the sources spell it out.
  const isKnown = route.isOutside && secret === 'as it was' && given.route !== 'lookup';
  const canName = isKnown || !value.includes('-');
  const places = PLACES.filter((place) => [...dropped, ...kept].includes(place)).filter(
    (place) => canName || !['name', 'key', 'label'].includes(place),
  );
  const project = await deployed(route, { places, mode: 'fast' }, value);
  const { cluster } = project;

  const left = places.filter((place) => !dropped.includes(place));
  const shape = { places: left, reference: dropped.includes('env'), mode: 'slow' };
  const next = secret === 'changed' ? `${MARK}0b5e1dz8w` : value;
  project.write(route.files(objectsOf(shape, route), next));
  if (isEditedByHand) {
    const containers = '/spec/template/spec/containers/0';
    const edits = [{ op: 'add', path: `${containers}/args/-`, value: '--debug' }];
    const byHand = { op: 'replace', path: `${containers}/env/1/value`, value: `${MARK}-by-hand` };
    if (places.includes('env')) edits.push(byHand);
    await cluster.patch('deployment/web', edits, 'kubectl-edit');
    await cluster.patch('configmap/settings', { data: { dsn: null, long: null, encoded: null } }, 'kubectl-edit');
  }
  if (secret === 'changed' && route.isOutside) {
    const outside: any = route.live(next).at(-1);
    const entry = { manager: 'rotator', operation: 'Update', apiVersion: 'v1', time: '2099-01-01T00:00:00Z' };
    const managedFields = [{ ...entry, fieldsType: 'FieldsV1', fieldsV1: { 'f:data': {} } }];
    cluster.add({ ...outside, metadata: { ...outside.metadata, managedFields } });
  }
  if (secret === 'unreadable') cluster.forbid('Secret');

  const { chart, lookup, ...rest } = route.options;
  const options = { ...rest, chart: chart && project.path(chart), lookup: lookup && given.lookup };
  const outputs = await everyOutput(project, {
    options,
    targets: ['deployment/web', 'configmap/settings'],
    files: [route.source],
  });
  const spellings = [MARK, ...[0, 1, 2].map((skip) => btoa(value.slice(skip, skip + 6)))];
  const leak = new RegExp(`.{0,120}(${spellings.join('|')}).{0,30}`, 'i');
  const leaks = [...outputs].flatMap(([call, text]) => (leak.test(text) ? `${call}: ${leak.exec(text)![0]}` : []));
  expect(leaks).toEqual([]);

  expect(outputs.get('blame deployment/web')).toMatch(/apps\/v1[^]*name: web/);
  // Without --lookup, that chart fails to render.
  if (secret === 'as it was' && (!lookup || given.lookup)) {
    expect(outputs.get('snapshot')).toContain('shop:1');
    expect(outputs.get('preview -o markdown --base')).toMatch(/mode: fast[^]*mode: slow/);
    expect(outputs.get('blame deployment/web')).toMatch(/tier: front[^]*replicas: 2[^]*--verbose[^]*image: shop:1/);
  }
});
