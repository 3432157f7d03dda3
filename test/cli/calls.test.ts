import { describe, expect, test } from 'vitest';
import { version } from '../../package.json';
import { applylens } from '../support/run';
import { configMaps, DEPLOYMENT, EXAMPLES, exampleWith, folderWith, SERVICE, SETTINGS } from './example';

const FILES = {
  'error.yaml': DEPLOYMENT,
  'warning.yaml': SETTINGS,
  'clean.yaml': SERVICE,
  'unrecorded.yaml': configMaps(1),
  'broken.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: [\n',
  'empty.yaml': '# nothing\n',
};

describe('exit status', () => {
  test.each([
    ['check clean.yaml', 0],
    ['check warning.yaml', 1],
    ['preview warning.yaml', 1],
    ['check warning.yaml --fail-on error', 0],
    ['check warning.yaml --ignore silent-overwrite', 0],
    ['check error.yaml --fail-on error', 1],
    ['check error.yaml --fail-on never', 0],
    ['check error.yaml -f unrecorded.yaml', 2],
    ['check error.yaml unrecorded.yaml --allow-unchecked', 1],
    ['check unrecorded.yaml --allow-unchecked', 0],
    ['check unrecorded.yaml --ignore not-checked --fail-on never', 2],
    ['check clean.yaml broken.yaml --allow-unchecked', 2],
    ['check clean.yaml missing.yaml --allow-unchecked', 2],
    ['check empty.yaml --allow-unchecked', 2],
    ['check --server-side clean.yaml --field-manager ci', 0],
    ['blame error.yaml', 0],
    ['blame unrecorded.yaml', 2],
  ])('%s gives %i', async (words, status) => {
    expect(await applylens(words.split(' '), { cwd: exampleWith(FILES) })).toMatchObject({ status });
  });

  test('no kubeconfig is not a clean run', async () => {
    const { status, stdout } = await applylens(['check', '-f', '-'], { cwd: folderWith({}), stdin: SERVICE });
    expect(status).toBe(2);
    expect(stdout).toMatch(/kubeconfig/);
    expect(stdout).not.toContain('No findings');
  });
});

describe('a wrong call', () => {
  test.each([
    ['chekc', 'Did you mean check?'],
    ['check --server-sid', 'Did you mean --server-side?'],
    ['check -o yaml', 'text, json, sarif, github'],
    ['check --fail-on fatal', 'error, warning, information, hint, never'],
    ['check', '.applylens.yaml'],
    ['check -f -', 'No Kubernetes objects'],
    ['check missing.yaml', 'missing.yaml'],
    ['preview deployment/web', 'add --patch'],
    ['preview --patch {}', 'such as deployment/web'],
    ['preview deployment/web --patch-file missing.json', 'missing.json'],
    ['preview -f web.yaml --type merge', 'describe a patch'],
    ['blame deployment/web -f web.yaml', 'not both'],
  ])('%s says: %s', async (words, message) => {
    const { status, stdout, stderr } = await applylens(words.split(' '), { cwd: folderWith({}) });
    expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
    expect(stderr).toContain(message);
    expect(stderr).not.toMatch(/\n\s+at |unexpectedly/);
  });

  test('a snapshot that cannot be written names the file', async () => {
    const { status, stderr } = await applylens(['snapshot', 'web.yaml', '--output-file', 'no/such.json'], {
      cwd: EXAMPLES,
    });
    expect(status).toBe(2);
    expect(stderr).toContain('no/such.json could not be written');
  });
});

test('--version is that of the package', async () => {
  expect(await applylens(['--version'])).toEqual({ status: 0, stdout: `${version}\n`, stderr: '' });
});

test('--help has examples, and no command at all is a wrong call', async () => {
  expect(await applylens(['check', '--help'])).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/--server-side[^]*Examples:[^]*applylens check[^]*Exit status:/),
  });
  expect(await applylens([])).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('Usage:') });
});
