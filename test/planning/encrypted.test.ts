// An object that SOPS has encrypted is not checked, apart from what is in clear.
import { expect, test } from 'vitest';
import { object, web } from '../consequences/shop';
import { applied, checked, CLIENT, patched, type Row } from '../findings/history';
import { configMap, printout, secret, setUp } from '../support/memory';

const CIPHER = 'ENC[AES256_GCM,data:a,iv:b,tag:c,type:str]';
const sealed = (made: object) => ({ ...made, sops: { version: '3.9.0', mac: CIPHER } });
const ALL = { a: '1', b: '1', c: '1' };
const DRIFTED = { a: '2', b: '2', c: '2' };
const OF_MAP = [applied(CLIENT, configMap('c', ALL)), patched('operator', 'configmap/c', { data: DRIFTED })];
const OF_SECRET = [
  applied(CLIENT, secret('c', ALL, { labels: { of: '1' } })),
  patched('operator', 'secret/c', secret('c', DRIFTED, { labels: { of: '2' } })),
];
const sealedSecret = (body: object) => sealed(object('v1', 'Secret', 'c', body, { labels: { of: '1' } }));
const frozen = (data: object, metadata?: object) => ({ ...configMap('c', data, metadata), immutable: true });
const LABEL = 'silent-overwrite .metadata.labels.of';
const NOT_CHECKED = 'not-checked (fragment)';

test.each<[string, Row[1], object, string, ...string[]]>([
  ['no value', OF_MAP, sealed(configMap('c', { a: CIPHER, b: CIPHER, c: CIPHER })), 'unknown'],
  ['a value', OF_MAP, sealed(configMap('c', { a: CIPHER, b: '1', c: CIPHER })), 'unknown', 'silent-overwrite .data.b'],
  [
    'a label beside stringData',
    OF_SECRET,
    sealedSecret({ stringData: { a: CIPHER, b: CIPHER, c: CIPHER } }),
    'unknown',
    LABEL,
  ],
  [
    'a label and a key beside data in base64',
    OF_SECRET,
    sealedSecret({ data: { a: btoa(CIPHER), b: CIPHER, c: btoa('1') } }),
    'unknown',
    LABEL,
    'silent-overwrite .data.c',
  ],
  ['a label of a Secret whose keys are hidden too', OF_SECRET, sealedSecret({}), 'unknown', LABEL],
  [
    'base64 in a ConfigMap, which SOPS does not decrypt',
    OF_MAP,
    sealed(configMap('c', { a: btoa(CIPHER), b: CIPHER, c: CIPHER })),
    'unknown',
    'silent-overwrite .data.a',
  ],
  [
    'a label that is refused',
    [],
    sealed(configMap('c', { a: CIPHER }, { labels: { a: '?' } })),
    'rejected',
    'apply-rejected .metadata.labels.a',
  ],
  [
    'a label of an immutable object, whose values may be the same',
    [applied(CLIENT, frozen({ a: '1' }))],
    sealed(frozen({ a: CIPHER }, { labels: { a: 'b' } })),
    'unknown',
  ],
  [
    'a refusal about all the data, part of which is hidden',
    [applied(CLIENT, frozen({ a: '1' }))],
    sealed(frozen({ a: CIPHER, b: CIPHER })),
    'unknown',
  ],
  [
    'a count beside a variable',
    [applied(CLIENT, web()), patched('operator', 'deployment/web', { spec: { replicas: 5 } })],
    sealed(web({ env: [{ name: 'A', value: CIPHER }] })),
    'unknown',
    'silent-overwrite .spec.replicas',
  ],
])('in clear is %s', async (name, history, file: any, outcome, ...findings) => {
  expect(printout((await checked(name, history, file)).report)).toEqual([
    `${outcome} ${file.kind} ${file.metadata.name}: ${[...findings, NOT_CHECKED].join(', ')}`,
  ]);
});

test('a stand-in for an encrypted value is not sent to the server, and no edit is offered', async () => {
  const project = setUp({ 'a.yaml': sealed(configMap('c', { a: CIPHER, b: '1', c: CIPHER })) });
  for (const write of OF_MAP) await write(project.cluster);
  project.cluster.dryRun = () => expect.unreachable();
  const [{ findings }] = (await project.check({ files: ['a.yaml'], dryRun: true })).objects as [any];
  expect(findings.map(({ code }: any) => code)).toEqual(['silent-overwrite', 'not-checked']);
  expect((await findings[0].fixes()).filter(({ ignores }: any) => !ignores)).toEqual([]);
});
