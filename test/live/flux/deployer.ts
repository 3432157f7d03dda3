import { writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseAllDocuments } from 'yaml';
import { flux, kustomize } from '../../../scripts/programs';
import type { ControlPlane } from '../../support/control-plane';
import { run } from '../../support/run';

const PATH = '/apis/kustomize.toolkit.fluxcd.io/v1';
const WANTED = /^(kustomizations|gitrepositories|artifactgenerators|externalartifacts)\./;

export const objectsIn = (text: string): any[] =>
  parseAllDocuments(text, { version: '1.1' })
    .map((document) => document.toJS())
    .filter(Boolean);

/** Stands in for kustomize-controller, which cannot be run here: `flux build` says what it would apply. */
export class Deployer {
  private files = 0;

  constructor(readonly plane: ControlPlane) {}

  /** With Kustomize on the PATH. */
  get env(): NodeJS.ProcessEnv {
    return { ...this.plane.env, PATH: `${dirname(kustomize())}${delimiter}${this.plane.env.PATH}` };
  }

  /** Installs Flux's own CRDs, and makes its namespace. */
  async install(wanted = WANTED): Promise<void> {
    const { stdout } = await this.flux(['install', '--export', '--components-extra=source-watcher']);
    const definitions = objectsIn(stdout).filter(
      ({ kind, metadata }) => kind === 'CustomResourceDefinition' && wanted.test(metadata.name),
    );
    await this.plane.namespace('flux-system');
    await this.apply(definitions, 'flux');
    for (const { spec } of definitions) {
      const path = `apis/${spec.group}/${spec.versions.find(({ storage }: any) => storage).name}`;
      const lists = async (url: string, text: string) => (await this.plane.request('GET', url)).text.includes(text);
      while (!(await lists(`/openapi/v3/${path}`, `.${spec.names.kind}"`)) || !(await lists('/apis', spec.group))) {
        await sleep(100);
      }
    }
  }

  flux(words: string[]) {
    return run(flux(), words, { env: this.plane.env });
  }

  /** `flux build` or `flux diff` of a Kustomization whose folder is `dir`. */
  ask(verb: 'build' | 'diff', kustomization: any, dir: string, ...flags: string[]) {
    const file = join(this.plane.dir, `kustomization-${this.files++}.json`);
    writeFileSync(file, JSON.stringify(kustomization));
    const { name, namespace } = kustomization.metadata;
    const where = [`--namespace=${namespace}`, `--path=${dir}`, `--kustomization-file=${file}`];
    return this.flux([verb, 'kustomization', name, ...where, ...flags]);
  }

  async apply(objects: any[], manager = 'kustomize-controller'): Promise<void> {
    const isFirst = ({ kind }: any) => kind === 'Namespace';
    const items = [...objects.filter(isFirst), ...objects.filter((object) => !isFirst(object))];
    if (items.length === 0) return;
    const words = ['apply', '--server-side', '--force-conflicts', `--field-manager=${manager}`, '-f', '-'];
    await this.plane.must(words, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  }

  /** Applies what a live Kustomization builds, and then what the Kustomizations among that do. */
  async deploy(kustomization: any, folderOf: (kustomization: any) => string | undefined): Promise<any[]> {
    const dir = folderOf(kustomization);
    if (dir === undefined) return [];
    const { status, stdout, stderr } = await this.ask('build', kustomization, dir);
    if (status !== 0) throw new Error(`flux build ${kustomization.metadata.name}: ${stderr}`);
    const objects = objectsIn(stdout);
    await this.apply(objects);
    await this.record(kustomization, objects);
    const below: any[] = [];
    for (const object of objects) {
      const isChild = object.kind === 'Kustomization' && object.metadata.name !== kustomization.metadata.name;
      if (isChild) below.push(...(await this.deploy(object, folderOf)));
    }
    return [...objects, ...below];
  }

  /** Writes the inventory, which says what a Kustomization has applied. */
  async record({ metadata: { name, namespace } }: any, objects: any[]): Promise<void> {
    const entries = objects.map(({ apiVersion, kind, metadata }) => {
      const [v, group = ''] = apiVersion.split('/').reverse();
      const home = /^(Cluster|Namespace$|GatewayClass$)/.test(kind) ? '' : (metadata.namespace ?? '');
      return { id: [home, metadata.name.replaceAll(':', '__'), group, kind].join('_'), v };
    });
    const url = `${PATH}/namespaces/${namespace}/kustomizations/${name}/status?fieldManager=gotk-kustomize-controller`;
    const body = { status: { inventory: { entries } } };
    const { status, text } = await this.plane.request('PATCH', url, body, 'application/merge-patch+json');
    if (status !== 200) throw new Error(text);
  }
}
