import { describe, expect, test } from 'vitest';
import { colourOf, columnLabel, labelsIn, lineNote } from '../../client/src/owners';
import { objectNode } from '../../client/src/ownership/nodes';
import { inNotification } from '../../client/src/plain-text';
import { contributes } from '../../package.json';

const NOW = Date.parse('2025-06-10T12:00:00Z');
const ci = { manager: 'ci', operation: 'Apply', time: '2025-06-10T09:30:00Z', about: 'a server-side apply' } as const;
const autoscaler = {
  manager: 'kube-controller-manager',
  operation: 'Update',
  subresource: 'scale',
  about: 'the autoscaler `web`',
} as const;

describe('blame', () => {
  test('notes the owner with its age, or with what it is when there is no time', () => {
    expect(lineNote([ci], NOW)).toBe('ci · last wrote 2 hours ago');
    expect(lineNote([autoscaler], NOW)).toBe('kube-controller-manager · the autoscaler web');
    expect(lineNote([], NOW)).toBe('no owner');
  });

  test('names every co-owner, and tells two entries of one manager apart', () => {
    expect(lineNote([ci, autoscaler], NOW)).toBe('shared by ci and kube-controller-manager');
    expect(lineNote([ci, { ...ci, operation: 'Update' }], NOW)).toBe('shared by ci (Apply) and ci (Update)');
  });

  test('marks co-owners in the column, however long the name', () => {
    expect(columnLabel([ci, autoscaler])).toBe('ci +1');
    expect(columnLabel([{ ...ci, manager: 'x'.repeat(128) }, ci])).toMatch(/^x{24}… \+1$/);
  });

  test('uses every declared colour, and no other', () => {
    const used = new Set(Array.from({ length: 100 }, (_, index) => colourOf(`manager-${index}`)));
    const declared = contributes.colors.map(({ id }) => id).filter((id) => id.includes('manager'));
    expect([...used].sort()).toEqual(declared);
  });

  test('gives the managers that meet most often different colours', () => {
    const common = ['kubectl', 'kubectl-client-side-apply', 'kube-controller-manager', 'helm', 'argocd-controller'];
    expect(new Set([...common, 'kustomize-controller', 'kubectl-edit'].map(colourOf)).size).toBe(7);
  });
});

describe('the tree', () => {
  const range = { start: { line: 5, character: 2 }, end: { line: 5, character: 10 } };
  const location = { uri: 'file:///web.yaml', range };
  const change = { time: '2025-06-10T11:00:00Z', path: '.spec.replicas' };
  const view = {
    id: 'web',
    title: 'Deployment shop/web',
    text: '',
    managers: [
      { owner: autoscaler, fields: [{ path: '.spec.replicas', line: 9, location }] },
      { fields: [{ path: '.spec.paused', line: 12 }] },
    ],
    changes: [
      { ...change, from: [], to: ['ci'] },
      { ...change, from: ['ci'], to: ['hpa'] },
    ],
    fights: [{ path: '.spec.replicas', managers: ['ci', 'hpa'], changes: 4 }],
  };
  const [fight, manager, nobody, changes] = objectNode(location.uri, view, NOW).children;

  test('puts a fight first, with both sides', () => {
    expect(fight).toMatchObject({ label: 'Fight over spec.replicas', description: 'ci and hpa' });
    expect(fight.destination.location).toBe(location);
  });

  test('leads a field to its source line, or else to its line in the ownership view', () => {
    expect(manager.children[0].destination.location).toBe(location);
    expect(nobody.children[0]).toMatchObject({ description: 'only in the cluster', destination: { line: 12 } });
  });

  test('lists the newest change of owner first', () => {
    expect(changes.children.map(({ description }) => description.split(' · ')[1])).toEqual([
      'ci → hpa',
      'no owner → ci',
    ]);
  });
});

test("the ownership view's managers are found in its column, and nowhere else", () => {
  const text = ['# ci (Apply)', 'ci, hpa/scale │ replicas: 5', '              │ a: b │ c', '(no owner)    │ d: e'].join(
    '\n',
  );
  expect(labelsIn(text)).toEqual([
    { line: 1, start: 0, end: 2, manager: 'ci' },
    { line: 1, start: 4, end: 13, manager: 'hpa' },
    { line: 3, start: 0, end: 10 },
  ]);
});

test('a name cannot become a link in a notification', () => {
  expect(inNotification('[a](command:x) [b]`(command:y)\u202e\n')).toBe('[a] (command:x) [b] (command:y) ');
});
