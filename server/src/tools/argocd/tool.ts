import { at, stringAt } from '../../engine/json';
import { groupKindOf, identityOf, type KubeObject } from '../../engine/object';
import type { GitOps, DeployDefaults, Origin, Repository, Tool } from '../../units/tool';
import type { Definition } from '../../units/unit';
import { wasWrittenBy } from '../send/marks';
import { applicationUnit } from './application';
import { ARGO_AUDITING } from './auditing';
import { ARGO_CD_BOOTSTRAP } from './bootstrap';
import { chooseByMarks } from './choose';
import { setOwning } from './definition';
import { syncOrder } from './order';
import { leftByApplication, stepsOfDeletion } from './pruning';
import { ARGO_MANAGER, ARGO_REPLACER } from './send/options';
import { markedBy, trackedApplication } from './send/tracking';
import { originsOfSet, setUnit, stepsOfSetDeletion } from './sets/unit';
import { APPLICATION, APPLICATION_SET, isArgoSettings } from './settings';
import { isOnlyRef, originsIn, sourcePointers } from './sources';

const GITOPS: GitOps = {
  kinds: [APPLICATION, APPLICATION_SET],
  originsOf,
  unitOf: (definition, repository) => (isSet(definition.object) ? setUnit : applicationUnit)(definition, repository),
  parentOf,
  takesAlong: (live, world, scene) => (isSet(live) ? stepsOfSetDeletion : stepsOfDeletion)(live, world, scene),
};

export const ARGO_CD: Tool = {
  name: 'argocd',
  bootstrap: ARGO_CD_BOOTSTRAP,
  auditing: ARGO_AUDITING,
  hasMarked: (live) => trackedApplication(live) !== undefined || wasWrittenBy(live, [ARGO_MANAGER, ARGO_REPLACER]),
  choose: chooseByMarks,
  defaultsOf,
  order: syncOrder(),
  leaves: leftByApplication,
  gitops: GITOPS,
};

function isSet(object: KubeObject): boolean {
  return groupKindOf(identityOf(object)) === APPLICATION_SET;
}

function defaultsOf(object: KubeObject): DeployDefaults | undefined {
  if (isArgoSettings(object) || isSet(object)) return {};
  if (groupKindOf(identityOf(object)) !== APPLICATION) return undefined;
  const sources = sourcePointers(object).map((pointer) => at(object, ...pointer));
  const rendered = sources.filter((source) => !isOnlyRef(source));
  const names = new Set(rendered.map((source) => stringAt(source, 'helm', 'releaseName') || undefined));
  // Each source has its own release name, and a chart on the command line does not say which source it is.
  const [only = identityOf(object).name] = names;
  return {
    namespace: stringAt(object, 'spec', 'destination', 'namespace'),
    release: names.size > 1 ? undefined : { name: only },
  };
}

/** An Application for another cluster has its origins too, so that the report can say that it was passed over. */
function originsOf({ object }: Definition, { world }: Repository): Promise<Origin[]> {
  return isSet(object) ? originsOfSet(object, world) : Promise.resolve(originsIn(object));
}

function parentOf(live: KubeObject): ReturnType<GitOps['parentOf']> {
  const set = setOwning(live);
  if (set) return { groupKind: APPLICATION_SET, namespace: identityOf(live).namespace, name: set };
  const mark = markedBy(live);
  return mark && { groupKind: APPLICATION, ...mark };
}
