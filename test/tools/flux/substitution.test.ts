import { expect, test } from 'vitest';
import { startOf } from '../../../server/src/manifest/manifest';
import { readManifests } from '../../../server/src/manifest/reader';
import { withUnknownValues } from '../../../server/src/tools/flux/encryption';
import { BadSubstitution, envsubst } from '../../../server/src/tools/flux/envsubst';
import { substituted } from '../../../server/src/tools/flux/substitution';
import { remove, set } from '../../render/workspace';

const VALUES: Record<string, string> = { x: 'ab/cb/d.tar.gz', empty: '', odd: '$&' };

test.each([
  ['$x $$ $${x} $$$ ${empty}', '$x $ ${x} $$ '],
  ['${no:=a} ${empty:-b} ${no=c} ${no:-${no:-d}e} ${no:=}', 'a b c de '],
  ['${x:+z} ${no:?z}', 'ab/cb/d.tar.gz z'],
  ['${#x} ${x^} ${x^^}', '14 Ab/cb/d.tar.gz AB/CB/D.TAR.GZ'],
  ['${x:3} ${x:3:2} ${x:99}.', 'cb/d.tar.gz cb .'],
  ['${x#*/} ${x##*/} ${x%.*} ${x%%.*}', 'cb/d.tar.gz d.tar.gz ab/cb/d.tar ab/cb/d'],
  ['${x/b/${odd}} ${x//\\//-} ${x/#ab/_} ${x/%.gz/_}', 'a$&/cb/d.tar.gz ab-cb-d.tar.gz _/cb/d.tar.gz ab/cb/d.tar_'],
])('%s gives %s', (text, wanted) => {
  expect(envsubst(text, (name) => VALUES[name] ?? '')).toBe(wanted);
});

test.each(['${', '${}', '${x', '${x-d}', '${a.b}', '${x:=d', '${x/a}', '${x:='.repeat(5000)])(
  'refuses text %#',
  (text) => {
    expect(() => envsubst(text, () => '')).toThrow(BadSubstitution);
  },
);

const HEAD = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\n';
const VARIABLES = new Map<string, any>([
  ['count', { value: '3', isSecret: false, place: startOf('cluster.yaml') }],
  ['token', { value: 'hunter2', isSecret: true }],
  ['sealed', { unknown: 'It is encrypted.' }],
]);
const inText = (rest: string) =>
  substituted(
    Object.assign(readManifests(HEAD + rest, 'web.yaml').manifests[0], { fragment: undefined }),
    HEAD + rest,
    { variables: VARIABLES, files: [] },
  );

test('parses the text again, and says which fields hold a secret', () => {
  const { manifest, unset } = inText('data:\n  a: ${count}\n  b: x-${token^^}\n');
  expect(manifest.object.data).toEqual({ a: 3, b: 'x-HUNTER2' });
  expect([manifest.secrets, unset]).toEqual([{ fields: [['data', 'b']], values: ['hunter2'] }, undefined]);
});

test('places a field on its own line, and on the line that sets its variable', () => {
  const { manifest } = inText('data:\n  a: n${count}\n  b: $${count}\n  c: ${token}\n');
  const files = (key: string) => manifest.locate(['data', key]).map(({ file }) => file);
  expect(['a', 'b', 'c'].map(files)).toEqual([['web.yaml', 'cluster.yaml'], ['web.yaml'], ['web.yaml']]);
});

test('names a variable that is left empty, unless it has a default', () => {
  expect(inText('data:\n  a: n${cuont}\n  b: n${other:=1}\n').manifest.notes).toEqual([
    expect.stringContaining('The variable cuont is not set'),
  ]);
});

test('offers no edit that overwrites a variable, or writes one', async () => {
  const { manifest } = inText('data:\n  a: n${count}\n  b: plain\n');
  expect(await manifest.edit([set('data/a', 'n4')])).toBeUndefined();
  expect(await manifest.edit([set('data/b', '${x}')])).toBeUndefined();
  expect(await manifest.edit([set('data/b', 'other')])).toBeDefined();
  expect(await manifest.edit([remove('data/a')])).toBeDefined();
});

test('names the line of a variable that is not set or cannot be read, and does not guess an unknown one', () => {
  expect(inText('data:\n  a: x\n  b: n${nothing}\n').unset?.location?.range.start.line).toBe(6);
  expect(() => inText('data:\n  a: ${a.b}\n')).toThrow('Write $${ for a literal ${');
  expect(inText('data:\n  a: ${sealed:=x}\n').manifest.fragment).toContain('The variable sealed is not known');
  const optedOut = inText('  labels:\n    kustomize.toolkit.fluxcd.io/substitute: disabled\ndata:\n  a: ${count}\n');
  expect(optedOut.manifest.object.data).toEqual({ a: '${count}' });
});

test('a Secret that is generated from an encrypted file is not known, nor is its name where it is used', () => {
  const data = { key: Buffer.from('ENC[AES256_GCM,data:x]').toString('base64') };
  const objects = [
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login-5g7h8k9m2t' }, data },
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'web' }, secrets: [{ name: 'login-5g7h8k9m2t' }] },
  ];
  const [login, user] = withUnknownValues(
    readManifests(objects.map((each) => JSON.stringify(each)).join('\n'), '').manifests,
  );
  expect(login.fragment).toContain('SOPS');
  expect(user.uncertain).toMatchObject([{ pointer: ['secrets', 0, 'name'] }]);
});
