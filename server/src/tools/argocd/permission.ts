import { ifPresent } from '../../engine/fact';
import { at, listAt, type Pointer, stringAt } from '../../engine/json';
import { identityOf, type KubeObject } from '../../engine/object';
import type { Unverified } from '../../engine/admission/unverified';
import type { Definition } from '../../units/unit';
import type { World } from '../../world/world';
import { textsIn } from '../texts';
import type { App } from './application';
import { permitsApplicationsIn, permitsDestination, permitsRepository } from './send/project';
import type { Installation } from './settings';
import { sourcePointers } from './sources';

export const PROJECT = 'AppProject.argoproj.io';
const UNREAD_PROJECT: Unverified = {
  type: 'read',
  name: 'AppProjects',
  message: 'AppProjects cannot be read, so it is not known which kinds and namespaces they permit.',
};

/** Why Argo CD does not sync an Application at all. */
export interface Objection {
  /** A clause. */
  why: string;
  /** Whole sentences. */
  advice: string;
  /** The place in the Application. */
  pointer: Pointer;
}

export interface Permission {
  /** Absent if it is missing, cannot be read, or is not all that says what is permitted. */
  project?: Definition;
  objection?: Objection;
  unverified?: Unverified;
}

/** What an Application's AppProject says of it. The project is as the working tree or else the cluster has it. */
export async function permissionOf(app: App): Promise<Permission> {
  const { definition, installation, repository } = app;
  const { object: application } = definition;
  const { name, home } = projectNamed(application, installation);
  const malformed = faultInSpec(application);
  const found = await repository.find(PROJECT, home, name);
  if (found.is === 'unreadable') return { unverified: UNREAD_PROJECT, objection: malformed };
  if (found.is === 'absent') {
    // Every Argo CD has the project `default`. Where that is missing too, its projects are in another cluster.
    const isSeen = app.isHosted && (await repository.find(PROJECT, home, 'default')).is === 'present';
    const advice = 'Correct the name, or add that project.';
    const missing = { why: `its AppProject ${name} does not exist`, advice, pointer: ['spec', 'project'] };
    return { objection: isSeen ? missing : malformed };
  }
  // Global projects add to the rules of this one.
  if (installation.settings?.globalProjects) return { objection: malformed };
  const forbidden = objectionOf(found.value.object, application, installation.home);
  if (forbidden && (await mayPermitMore(app))) return { objection: malformed };
  return { project: found.value, objection: malformed ?? forbidden };
}

/** The AppProject of a live Application, if that alone says what is permitted. */
export async function liveProjectOf(
  application: KubeObject,
  installation: Installation,
  world: World,
): Promise<KubeObject | undefined> {
  const { name, home } = projectNamed(application, installation);
  const project = installation.settings?.globalProjects ? undefined : ifPresent(await world.get(PROJECT, home, name));
  return project && !objectionOf(project, application, installation.home) ? project : undefined;
}

function projectNamed(application: KubeObject, { home }: Installation): { name: string; home: string | undefined } {
  const name = stringAt(application, 'spec', 'project') || 'default';
  return { name, home: home ?? identityOf(application).namespace };
}

function faultInSpec(application: KubeObject): Objection | undefined {
  const destination = at(application, 'spec', 'destination');
  if (stringAt(destination, 'server') && stringAt(destination, 'name')) {
    const why = 'its destination has both a server and a name';
    return { why, advice: 'Remove one.', pointer: ['spec', 'destination'] };
  }
  for (const pointer of sourcePointers(application)) {
    const has = (key: string): boolean => Boolean(stringAt(application, ...pointer, key));
    if (has('chart') && !has('targetRevision')) {
      return { why: 'its chart has no targetRevision', advice: 'Name a version, or "*" for the newest.', pointer };
    }
    if (!has('path') && !has('chart') && !(has('ref') && pointer.includes('sources'))) {
      return {
        why: 'a source has no path and no chart',
        advice: 'For the top of a repository, write `path: .`.',
        pointer,
      };
    }
  }
  return undefined;
}

function objectionOf(project: KubeObject, application: KubeObject, home: string | undefined): Objection | undefined {
  const forbids = (what: string, list: string, pointer: Pointer): Objection => ({
    why: `its AppProject ${identityOf(project).name} does not permit ${what}`,
    advice: `Allow that in the project's ${list}.`,
    pointer,
  });
  const { namespace } = identityOf(application);
  if (home && namespace && namespace !== home && !permitsApplicationsIn(project, namespace)) {
    return forbids(`Applications in the namespace ${namespace}`, 'sourceNamespaces', ['metadata', 'namespace']);
  }
  for (const pointer of sourcePointers(application)) {
    const url = stringAt(application, ...pointer, 'repoURL') ?? '';
    // A URL may hold a password.
    const what = `the repository ${url.replace(/\/\/[^/]*@/, '//')}`;
    if (!permitsRepository(project, url)) return forbids(what, 'sourceRepos', [...pointer, 'repoURL']);
  }
  const target = stringAt(application, 'spec', 'destination', 'namespace') ?? '';
  if (permitsDestination(project, application, target)) return undefined;
  const what = target ? `the namespace ${target} of this cluster` : 'a destination with no namespace';
  return forbids(what, 'destinations', ['spec', 'destination']);
}

/**
 * A repository or a cluster whose Secret names a project is permitted in it. Where those Secrets cannot be read, a live
 * Application shows that there is one by working although its project forbids it.
 */
async function mayPermitMore({ definition, installation, repository: { world }, live }: App): Promise<boolean> {
  const { name, home } = projectNamed(definition.object, installation);
  const query = { namespace: home, selector: 'argocd.argoproj.io/secret-type' };
  const secrets = world.cluster.recordedAt ? undefined : ifPresent(await world.list('Secret', query));
  if (secrets) return secrets.some((secret) => textsIn(secret).get('project') === name);
  const application = ifPresent(live);
  const conditions = listAt(application, 'status', 'conditions');
  const works =
    at(application, 'status', 'sync') && !conditions.some((each) => at(each, 'type') === 'InvalidSpecError');
  if (!application || !works || projectNamed(application, installation).name !== name) return false;
  const project = ifPresent(await world.get(PROJECT, home, name));
  return project !== undefined && objectionOf(project, application, installation.home) !== undefined;
}
