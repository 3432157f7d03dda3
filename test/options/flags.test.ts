import { resolve } from 'node:path';
import { Command } from 'commander';
import { expect, test } from 'vitest';
import { InputError } from '../../server/src/manifest/input-error';
import { defineFlags, optionsFrom, parseFlags, prepareWords } from '../../server/src/options/flags';
import { mergeOptions } from '../../server/src/options/options';

const base = resolve('/base');
const path = (name: string) => resolve(base, name);

test.each([
  ['', {}],
  ['-f a --filename=b,c -f - -R', { files: [path('a'), path('b'), path('c'), '-'], recursive: true }],
  ['-Rf a', { files: [path('a')], recursive: true }],
  ['-R=false --force-conflicts=false', { recursive: false, forceConflicts: false }],
  ['-k ../a --snapshot s --gitops g', { kustomize: path('../a'), snapshot: path('s'), gitops: [path('g')] }],
  [
    '--chart . --release r --values v --set a=1,b=2',
    { chart: base, release: 'r', values: [path('v')], set: ['a=1,b=2'] },
  ],
  ['-nshop', { namespace: 'shop' }],
  ['-n=shop', { namespace: 'shop' }],
  ['--server-side --force-conflicts', { serverSide: true, forceConflicts: true }],
  ['--server-side=auto --applier helm', { serverSide: 'auto', applier: 'helm' }],
  ['--server-side=false # why', { serverSide: false }],
  [`--field-manager "a b" --context '$A'$B*`, { fieldManager: 'a b', context: '$A$B*' }],
  ['--context a#b --set a[0]=${B}', { context: 'a#b', set: ['a[0]=${B}'] }],
  ['--context a\n-n b', { context: 'a', namespace: 'b' }],
  [
    '--ignore co-owned --ignore=field-reset:a:b',
    { ignore: [{ code: 'co-owned' }, { code: 'field-reset', manager: 'a:b' }] },
  ],
])('%j', (text, options) => {
  expect(parseFlags(text, base, 'comment')).toStrictEqual(options);
});

test.each([
  ['--server-sid', /Unknown option.*Did you mean --server-side\?/],
  ['--server-side false', /'false' is not a flag/],
  ['--server-side=maybe', /true, false or auto/],
  ['--applier argo', /argocd/],
  ['--ignore conflict', /ssa-conflict/],
  ['--ignore co-owned:', /Name a manager/],
  ['--context', /argument missing/],
  ['--context --server-side', /Give the flag a value/],
  ['--context "a', /not closed/],
  ['--context $(id)', /not run by a shell/],
  ['--help', /Unknown option/],
])('refuses %j', (text, message) => {
  expect(() => parseFlags(text, base, 'comment')).toThrow(InputError);
  expect(() => parseFlags(text, base, 'comment')).toThrow(message);
});

test.each(['comment', 'rules', 'settings'] as const)(
  '%s cannot choose a kubeconfig, a program or a dry run',
  (place) => {
    for (const text of ['--kubeconfig k', '-R "--kube"config=k', '--dry-run=server', '--dry-run', '--helm-path h']) {
      expect(() => parseFlags(text, base, place)).toThrow(/is not allowed in/);
    }
    expect(() => parseFlags('-R-kubeconfig=k', base, place)).toThrow(InputError);
  },
);

test('the command line may, and a switch leaves the next word alone', () => {
  const words = prepareWords(['--kubeconfig', 'k', '--dry-run=server', '--server-side', 'deploy/web']);
  const command = defineFlags(new Command().argument('[object]')).parse(words, { from: 'user' });
  expect(optionsFrom(command, base)).toEqual({ kubeconfig: path('k'), dryRun: true, serverSide: true });
  expect(command.args).toEqual(['deploy/web']);
});

test('the first place wins, and --ignore adds up', () => {
  const merged = mergeOptions([
    { serverSide: false, context: undefined, ignore: [{ code: 'a' }] },
    { serverSide: true, context: 'b', ignore: [{ code: 'b' }] },
  ]);
  expect(merged).toEqual({ serverSide: false, context: 'b', ignore: [{ code: 'a' }, { code: 'b' }] });
});
