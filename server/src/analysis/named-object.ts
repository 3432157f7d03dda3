import { Unavailable } from '../cluster/cluster';
import { type Json, parseJson } from '../engine/json';
import { withoutEntries } from '../engine/managed-fields';
import { isSecret } from '../engine/secret';
import type { Target } from '../engine/write';
import { Assessment } from '../findings/assessment';
import { findingsOfPatch } from '../findings/findings';
import { InputError } from '../manifest/input-error';
import { readYaml } from '../manifest/yaml-document';
import type { Options } from '../options/options';
import { patchApplier } from '../tools/kubectl/send/imperative';
import type { Connect } from './batch';
import { type Confirmation, confirmed } from './dry-run';
import type { PatchRequest } from './facade';
import { autoscalersOf, definitionOf } from './surroundings';
import { timestamp } from './target';
import { findingFor, unchecked, type Verdict } from './verdict';

/** A live object that the command line names as `KIND/NAME`, and what a patch would do to it if one is given. */
export async function checkNamed(
  named: string,
  patch: PatchRequest | undefined,
  options: Options,
  connect: Connect,
): Promise<Verdict> {
  const [type, name, ...more] = named.split('/');
  if (!type || !name || more.length > 0) {
    throw new InputError(`${named} does not name an object. Write KIND/NAME, as in deployment/web.`);
  }
  const body = patch && readPatch(patch.patch);
  const known: Verdict = {
    identity: { apiVersion: '', kind: type, name },
    outcome: 'unchanged',
    findings: [],
    notes: [],
  };
  try {
    const { cluster, reader } = await connect(options);
    Object.assign(known, { context: cluster.context, recordedAt: cluster.recordedAt });
    const resource = await reader.resource(type);
    if (!resource) {
      throw new InputError(`The cluster has no kind named ${type}. \`kubectl api-resources\` lists the names.`);
    }
    const namespace = resource.namespaced ? (options.namespace ?? cluster.namespace) : undefined;
    known.identity = { apiVersion: resource.apiVersion, kind: resource.kind, namespace, name };
    const [kind, live] = await Promise.all([
      reader.kind(resource.apiVersion, resource.kind),
      reader.get(resource, namespace, name),
    ]);
    if (!live) {
      throw new InputError(
        `${resource.kind} ${name} does not exist${namespace ? ` in the namespace ${namespace}` : ''}. Check the name, -n and --context.`,
      );
    }
    const autoscalers = (await autoscalersOf(reader, kind, known.identity, [])) ?? [];
    Object.assign(known, { kind, live, autoscalers });
    if (!patch || body === undefined) return known;
    if (cluster.recordedAt && isSecret(live)) {
      throw new Unavailable('not-recorded', "A snapshot holds no Secret's values.");
    }

    const target: Target = {
      kind,
      live,
      now: timestamp(),
      definition: kind.builtIn ? undefined : await definitionOf(reader, kind),
    };
    const applier = patchApplier({
      type: patch.type,
      patch: body,
      subresource: patch.subresource,
      manager: options.fieldManager,
    });
    const local = new Assessment({ manifest: withoutEntries(live), target, applier, autoscalers });
    const { assessment, note, doubt }: Confirmation = options.dryRun
      ? await confirmed(local, reader)
      : { assessment: local };
    return {
      ...known,
      assessment,
      outcome: doubt ? 'unknown' : assessment.outcome,
      findings: [...findingsOfPatch(assessment), ...(doubt ? [doubt] : [])],
      notes: note ? [note] : [],
    };
  } catch (error) {
    if (error instanceof InputError) throw error;
    return unchecked(known, findingFor(error));
  }
}

function readPatch(text: string): Json {
  try {
    return parseJson(text);
  } catch {
    const { documents, problems } = readYaml(text, 'the patch');
    const value = documents[0]?.value;
    if (problems.length === 0 && typeof value === 'object' && value !== null) return value;
    throw new InputError(
      `The patch is neither JSON nor YAML. ${problems[0]?.message ?? 'Give a map, or a list for --type json.'}`,
    );
  }
}
