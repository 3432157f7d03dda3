import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stringify } from 'yaml';
import { helm, kustomize, pathWith } from '../../scripts/programs';
import { branched, change } from '../support/git';
import { run } from '../support/run';
import { BETWEEN_KEYS_MS, requestsOfTyping, SETTLE_MS } from './keystroke';
import { deployment, names, PATCH } from './manifests';
import { fleetOf } from './repository';
import { duration, median, repeated, type Row, timed, times } from './row';
import { NEW_TAG, type Stage } from './stage';

const KEYSTROKES = 40;
const RUNS = 9;
const OBJECTS = 5;

/** A file with a contested `replicas`, and the command that people would run to see what an edit of it does. */
interface Place {
  work: string;
  file: string;
  command: string;
  runCommand: () => Promise<void>;
  factor: number;
}

/** Keystrokes in files that Kustomize or Helm must render. */
export async function renderedKeystroke(stage: Stage): Promise<Row[]> {
  const places = [inBase, inFluxUnit, inValues];
  return repeated(places.length, async (i) => rowFor(await places[i]!(stage), stage));
}

async function inBase(stage: Stage): Promise<Place> {
  const dir = join(stage.folder, 'typed-base');
  const manifests = await stage.deployments('typed-base', OBJECTS);
  await stage.scale('typed-base', 'app-0', 5);
  change(dir, {
    'base/kustomization.yaml': stringify({ resources: names(OBJECTS).map((name) => `${name}.yaml`) }),
    ...Object.fromEntries(names(OBJECTS).map((name, i) => [`base/${name}.yaml`, manifests[i]!])),
    'prod/kustomization.yaml': stringify({ resources: ['../base'], patches: [PATCH] }),
  });
  branched(dir);
  const runCommand = async () => {
    const words = ['diff', '--server-side', '--force-conflicts', '-k', join(dir, 'prod')];
    const { stdout, stderr } = await stage.plane.kubectl(words);
    assert.ok(stdout.includes(NEW_TAG), stderr);
  };
  const file = join(dir, 'base/app-0.yaml');
  return { work: 'a Kustomize base', file, command: 'kubectl diff -k', runCommand, factor: 5 };
}

async function inFluxUnit(stage: Stage): Promise<Place> {
  const { root, units, deployer } = await fleetOf(stage);
  const unit = units[1]!;
  await stage.scale('fleet', unit.metadata.name, 5);
  const runCommand = async () => {
    const { stdout, stderr } = await deployer.ask('diff', unit, join(root, unit.spec.path));
    assert.match(stdout, /spec\.replicas/, stderr);
  };
  const file = join(root, unit.spec.path, 'web.yaml');
  return { work: 'one of 100 Flux units', file, command: 'flux diff kustomization', runCommand, factor: 5 };
}

async function inValues(stage: Stage): Promise<Place> {
  const namespace = await stage.plane.namespace('typed-values');
  const dir = join(stage.folder, namespace);
  const template = (name: string) =>
    deployment(namespace, name).replace('replicas: 3', `replicas: {{ (index .Values "${name}").replicas }}`);
  change(dir, {
    'Chart.yaml': `apiVersion: v2\nname: ${namespace}\nversion: 1.0.0\n`,
    'values.yaml': stringify(Object.fromEntries(names(OBJECTS).map((name) => [name, { replicas: 3 }]))),
    ...Object.fromEntries(names(OBJECTS).map((name) => [`templates/${name}.yaml`, template(name)])),
  });
  const runHelm = async (...words: string[]) => {
    const { status, stderr } = await run(helm(4), [...words, 'web', dir, '-n', namespace], { env: stage.plane.env });
    assert.equal(status, 0, stderr);
  };
  await runHelm('install');
  await stage.scale(namespace, 'app-0', 5);
  const runCommand = () => runHelm('upgrade', '--dry-run=server');
  const command = 'helm upgrade --dry-run=server';
  return { work: 'a values file', file: join(dir, 'values.yaml'), command, runCommand, factor: 2 };
}

async function rowFor({ work, file, command, runCommand, factor }: Place, stage: Stage): Promise<Row> {
  await runCommand();
  const theirs = median(await repeated(RUNS, async () => (await timed(runCommand))[0]));
  const { answered, confirmed, requests } = await typeIn(file, stage);
  return {
    work: `Keystroke in ${work}`,
    figure: `${duration(answered)}; confirmed after ${duration(confirmed)}`,
    ratio: `${times(theirs / answered)} faster than \`${command}\`, ${duration(theirs)}`,
    requests,
    target: { text: `${factor}× faster; no request`, holds: theirs / answered >= factor && requests === 0 },
  };
}

function typeIn(file: string, stage: Stage) {
  const env = { ...stage.env, PATH: pathWith(helm(4), kustomize()) };
  return stage.withServer(async (client) => {
    const document = client.open(file);
    const { end } = document.rangeOf('replicas: 3');
    const range = { start: { ...end, character: end.character - 1 }, end };
    const messages = async () =>
      (await document.diagnostics()).flatMap((each) => (each.range.start.line === end.line ? each.message : []));
    const type = async (turn: number) => {
      const digit = [1, 2, 4][turn % 3];
      document.change([{ range, text: String(digit) }]);
      assert.match((await messages()).join(), new RegExp(`(says|from 5 to) ${digit}\\b`));
    };
    assert.match((await messages()).join(), /replicas/);
    await sleep(SETTLE_MS);
    const before = requestsOfTyping(stage);
    // A hover is answered only from a render.
    const confirmed = await repeated(RUNS, async (turn) => {
      await sleep(SETTLE_MS);
      const [ms, hover] = await timed(() => type(turn).then(() => document.hover(range.start)));
      assert.match(hover ?? '', /replicas/);
      return ms;
    });
    await sleep(SETTLE_MS);
    const answered = await repeated(KEYSTROKES, async (turn) => {
      await sleep(BETWEEN_KEYS_MS);
      return (await timed(() => type(turn)))[0];
    });
    await sleep(SETTLE_MS);
    return { answered: median(answered), confirmed: median(confirmed), requests: requestsOfTyping(stage) - before };
  }, env);
}
