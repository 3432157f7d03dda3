// Tests through the real facade, with no API server. test/analysis/memory.test.ts shows each part.
//
//   const project = setUp({ 'web.yaml': deployment('web', { replicas: 3 }) });
//   await project.deploy({ files: ['web.yaml'] });
//   await project.cluster.patch('deployment/web', { spec: { replicas: 5 } }, 'autoscaler');
//   expect(await project.changes({ files: ['web.yaml'] })).toEqual(['change Deployment web: silent-overwrite .spec.replicas']);
//
// Files are a map in memory. With `git: true` they are a real repository in a temporary folder, for `review`.
// Plain files and Argo CD's directory sources need no program. Flux, kustomizations and charts do: such a test goes in
// test/rendered, and passes `env: withRenderers()`. ./objects.ts has small objects, and FLUX and ARGO_CD to install.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import { helm, kustomize, pathWith } from '../../scripts/programs';
import {
  type AuditReport,
  createLens,
  type FileReport,
  type FileSettings,
  type Host,
  type Lens,
  type ObjectReport,
  type OpenFile,
  type Options,
  type Report,
  type Selection,
} from '../../server/src/analysis';
import { diskTree } from '../../server/src/tree/disk';
import { branched, change } from './git';
import { mapTree } from './map-tree';
import { requireSuccess, TestCluster } from './memory-cluster';
import { type Objects, REPOSITORY, yaml } from './objects';

export { TestCluster };
export * from './objects';

/** By path from the project's root: text, an object or a list of objects. Null removes a file or a folder. */
export type Files = Record<string, string | object | object[] | null>;

export interface Setup extends Partial<Pick<Host, 'env' | 'trusted' | 'shell' | 'log'>> {
  /** What the cluster holds at the start. */
  live?: Objects[];
  /** The clusters of other contexts. */
  others?: TestCluster[];
  /** The files are committed to `main`, and the branch `change` is checked out. */
  git?: boolean;
}

/** An environment with real Helm and Kustomize. Only for test/rendered. */
export function withRenderers(major: 3 | 4 = 4): NodeJS.ProcessEnv {
  return { PATH: pathWith(helm(major), kustomize()) };
}

/** Call it inside a test, which cleans up after it. */
export function setUp(files: Files = {}, setup: Setup = {}): Project {
  return new Project(files, setup);
}

export class Project {
  readonly root: string;
  readonly cluster: TestCluster;
  readonly lens: Lens;
  private readonly texts: Map<string, string> | undefined;

  constructor(files: Files, { live = [], others = [], git: inGit = false, ...host }: Setup) {
    this.cluster = new TestCluster(...live);
    // Programs need a real folder to run in, and one for their caches.
    const folder = realpathSync(mkdtempSync(join(tmpdir(), 'applylens-memory-')));
    this.root = join(folder, 'project');
    change(this.root, { '.keep': '' });
    this.texts = inGit ? undefined : new Map([[this.path('.git/HEAD'), 'ref: refs/heads/main\n']]);
    const env = { PATH: process.env.PATH, HOME: join(folder, 'home'), ...host.env };
    const tree = this.texts ? mapTree(this.texts) : diskTree();
    this.lens = createLens(
      { cwd: this.root, log: () => undefined, trusted: true, ...host, env },
      tree,
      this.cluster.source(others),
    );
    this.write(files);
    if (inGit) branched(this.root, REPOSITORY);
    onTestFinished(() => {
      this.lens.close();
      rmSync(folder, { recursive: true, force: true });
    });
  }

  path(name: string): string {
    return resolve(this.root, name);
  }

  /** Saves files, and tells the facade, as an editor would. */
  write(files: Files): this {
    for (const [name, content] of Object.entries(files)) {
      const text = content === null || typeof content === 'string' ? content : yaml(...[content].flat());
      const path = this.path(name);
      if (!this.texts) change(this.root, { [name]: text });
      else if (text !== null) this.texts.set(path, text);
      else for (const file of this.texts.keys()) if (`${file}/`.startsWith(`${path}/`)) this.texts.delete(file);
      this.lens.fileChanged(path);
    }
    return this;
  }

  /** `applylens check`. Paths in `options` are from the root. With no input among them, the whole repository. */
  check(options: Options = {}): Promise<Report> {
    return this.lens.check({ options: this.resolved(options) });
  }

  /** The printout of `check`, without what is unchanged and has no finding. */
  async changes(options: Options = {}): Promise<string[]> {
    return changesIn(await this.check(options));
  }

  /** `applylens check --base`. It needs `git: true`. */
  review(options: Options = {}, base = 'main'): Promise<Report> {
    return this.lens.check({ options: this.resolved(options), base });
  }

  async audit(selection: Selection = { allNamespaces: true }, options: Options = {}): Promise<AuditReport> {
    return (await this.lens.audit(selection, { options })).report;
  }

  /** Opens a file as an editor does. `reports` has every report that is published for it. */
  async open(name: string, settings: FileSettings = {}): Promise<{ file: OpenFile; reports: FileReport[] }> {
    const reports: FileReport[] = [];
    const file = this.lens.open({
      file: this.path(name),
      text: await this.lens.read(this.path(name)),
      version: 1,
      settings: { root: this.root, ...settings },
      onReport: (report) => reports.push(report),
    });
    return { file, reports };
  }

  /** Carries out what `check` predicts, until nothing changes any more. Throws if something stays refused. */
  async deploy(options: Options = {}): Promise<void> {
    for (let round = 1; ; round++) {
      const report = await this.check(options);
      this.cluster.carryOut(report);
      const changes = report.objects.some(({ outcome }) => ['create', 'change', 'delete'].includes(outcome));
      if (!changes || round === 5) return requireSuccess(report);
    }
  }

  private resolved(options: Options): Options {
    const absolute = (name: string) => (name === '-' ? name : this.path(name));
    const resolved = { ...options };
    for (const key of ['kustomize', 'chart', 'repo'] as const) if (options[key]) resolved[key] = absolute(options[key]);
    for (const key of ['files', 'values', 'gitops'] as const) {
      if (options[key]) resolved[key] = options[key].map(absolute);
    }
    return resolved;
  }
}

/** `change Deployment shop/web: silent-overwrite .spec.replicas, not-checked (forbidden)`. `default/` is left out. */
export function lineOf({ outcome, kind, namespace, name, findings, blockedBy }: ObjectReport): string {
  const where = namespace && namespace !== 'default' ? `${namespace}/` : '';
  const found = findings.map(({ code, path, reason }) =>
    [code, path, reason && `(${reason})`].filter(Boolean).join(' '),
  );
  const blocked = blockedBy ? ` (blocked by ${blockedBy.kind} ${blockedBy.name})` : '';
  return `${outcome} ${kind} ${where}${name}${blocked}${found.length > 0 ? `: ${found.join(', ')}` : ''}`;
}

/** A line for each object in the report's order, and then one for each problem. */
export function printout({ objects, problems }: Report): string[] {
  return [...objects.map(lineOf), ...problems.map(({ message }) => `problem: ${message}`)];
}

/** The same without the objects that are unchanged and have no finding. */
export function changesIn(report: Report): string[] {
  const objects = report.objects.filter(({ outcome, findings }) => outcome !== 'unchanged' || findings.length > 0);
  return printout({ ...report, objects });
}
