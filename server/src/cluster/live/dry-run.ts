import { field, isObject, type Json, listAt, objectAt, stringAt } from '../../engine/json';
import { MASK, SECRET_FIELDS } from '../../engine/secret';
import { type DryRunAnswer, type DryRunRequest, Unavailable } from '../cluster';
import type { Reply } from '../http/body';
import { httpFailure, statusMessage } from '../http/failures';
import type { Transport } from '../http/transport';

const LACK_OF_RIGHTS = /User ".*" cannot \w+ resource|is attempting to grant RBAC permissions/;

export async function dryRun(transport: Transport, request: DryRunRequest): Promise<DryRunAnswer> {
  const reply = await transport.dryRun(request);
  const { status, body } = reply;
  const hide = (text: string): string => (isAboutSecret(request) ? withoutValues(text, request.body) : text);
  if (status < 300 && isObject(body) && objectAt(body, 'metadata')) {
    return { accepted: true, object: body, warnings: (reply.warnings ?? []).map(hide) };
  }
  const said = statusMessage(body);
  if (said === undefined) throw httpFailure(reply, transport.context);
  const message = hide(said);
  if (/does not support dry run/.test(said)) {
    throw new Unavailable('server-error', `The server cannot do this dry run: ${message}. Check without a dry run.`);
  }
  if (!refusesWrite(reply, said)) throw httpFailure({ status, body: { kind: 'Status', message } }, transport.context);
  const causes = listAt(body, 'details', 'causes').map((cause) => ({
    reason: stringAt(cause, 'reason'),
    field: stringAt(cause, 'field'),
    message: hide(stringAt(cause, 'message') ?? ''),
  }));
  return { accepted: false, code: status, message, causes };
}

function refusesWrite({ status, body }: Reply, message: string): boolean {
  if (/denied (the )?request|failed calling webhook/.test(message)) return true;
  // Quotas and admission plugins answer 403 too.
  if (status === 403) return !LACK_OF_RIGHTS.test(message);
  // An apply that does not fit the schema gets a 500 with no reason.
  if (status === 500) return !stringAt(body, 'reason') && !/^(etcdserver|rpc error)|deadline exceeded/.test(message);
  return status >= 400 && status < 500 && status !== 401 && status !== 429;
}

function isAboutSecret({ resource }: DryRunRequest): boolean {
  return resource.apiVersion === 'v1' && resource.kind === 'Secret';
}

/** The server quotes what was sent, and in some errors the whole patched object, with its live values. */
function withoutValues(message: string, sent: Json): string {
  const encoded = SECRET_FIELDS.flatMap((name) => leaves(field(sent, name) ?? null));
  const values = [...encoded, ...listAt(sent).flatMap((step) => (isObject(step) ? leaves(step.value ?? null) : []))];
  const forms = values.flatMap((value) => [
    value,
    JSON.stringify(value).slice(1, -1),
    Buffer.from(value, 'base64').toString(),
    Buffer.from(value).toString('base64'),
  ]);
  const unquoted = message
    .replace(/(Invalid value: )"(?:\{|map\[)(?:[^"\\]|\\.)*"/g, `$1"${MASK}"`)
    .replace(/(, got )(?:&|map\[|\[).*/g, `$1${MASK}`);
  // A very short value would match all over the message, and so give itself away.
  const telling = forms.filter((form) => form.length > 3).sort((a, b) => b.length - a.length);
  return telling.reduce((text, form) => text.replaceAll(form, MASK), unquoted);
}

function leaves(value: Json): string[] {
  if (value === null) return [];
  return typeof value === 'object' ? Object.values(value).flatMap(leaves) : [String(value)];
}
