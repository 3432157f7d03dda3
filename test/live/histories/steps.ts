import pLimit from 'p-limit';
import { stringifyJson } from '../../../server/src/engine/json';
import { kubectl, type KubectlFlags } from '../../../server/src/tools/kubectl/send/apply';
import { patchApplier, type PatchFlags } from '../../../server/src/tools/kubectl/send/imperative';

import { replace } from '../../../server/src/engine/writes/update';
import type { ControlPlane } from '../../support/control-plane';
import { type Answer, manifestOf, type Step } from './history';
import { sharedKubectl } from './shared-kubectl';

const PATCH_TYPES = {
  strategic: 'application/strategic-merge-patch+json',
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
};

const fewAtOnce = pLimit(4);

/** `kubectl apply`, by the real kubectl. */
export function apply(flags: KubectlFlags, body: object, more: string[] = []): Step {
  return (subject) => {
    const applier = kubectl(flags);
    const manifest = manifestOf(subject, body);
    const words = [...applier.words!, ...more];
    return {
      command: words.join(' '),
      input: body,
      predict: (target) => applier.predict(manifest, target).result,
      async perform(plane) {
        const answer = await sharedKubectl(plane, words.slice(1), manifest);
        if (answer.accepted || !flags.serverSide) return answer;
        // kubectl does not say which object a conflict is about, so the refused request is sent again as a dry run.
        const query = `fieldManager=${applier.manager}&force=${applier.force}&dryRun=All`;
        const url = `${subject.collection}/${subject.name}?${query}`;
        return { ...(await send(plane, 'PATCH', url, manifest, 'application/apply-patch+yaml')), accepted: false };
      },
    };
  };
}

export function patch(flags: PatchFlags): Step {
  return ({ collection, name }) => {
    const applier = patchApplier(flags);
    const url = `${collection}/${name}${flags.subresource ? '/scale' : ''}?fieldManager=${applier.manager}`;
    return {
      command: applier.words!.join(' '),
      input: flags.patch,
      predict: (target) => applier.predict({}, target).result,
      perform: (plane) => send(plane, 'PATCH', url, flags.patch, PATCH_TYPES[flags.type]),
    };
  };
}

export function scale(manager: string, replicas: number): Step {
  return patch({ type: 'merge', subresource: 'scale', manager, patch: { spec: { replicas } } });
}

/** Creates the object, or replaces it if it exists. */
export function put(manager: string, body: object): Step {
  return (subject) => {
    const { collection, name, live } = subject;
    const manifest = manifestOf(subject, body);
    const { resourceVersion } = (live?.metadata ?? {}) as any;
    const sent = { ...manifest, metadata: { resourceVersion, ...(manifest.metadata as object) } };
    const url = `${collection}${live ? `/${name}` : ''}?fieldManager=${manager}&fieldValidation=Strict`;
    return {
      command: `kubectl ${live ? 'replace' : 'create'} --field-manager=${manager}`,
      input: body,
      predict: (target) => replace(manifest, target, { manager, strict: true }),
      perform: (plane) => send(plane, live ? 'PUT' : 'POST', url, sent),
    };
  };
}

async function send(plane: ControlPlane, method: string, url: string, body: unknown, type?: string): Promise<Answer> {
  const { status, json } = await fewAtOnce(() => plane.request(method, url, stringifyJson(body), type));
  if (status < 300) return { accepted: true };
  if (status === 429 || status > 500) throw new Error(`The server is overloaded: ${json?.message}`);
  const causes = (json?.details?.causes ?? []).filter((cause: any) => cause.reason === 'FieldManagerConflict');
  const conflicts = causes.map((cause: any) => `${cause.message.replace('conflict with ', '')}: ${cause.field}`);
  return { accepted: false, message: json?.message, conflicts: conflicts.length ? conflicts.sort() : undefined };
}
