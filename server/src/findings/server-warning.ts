import type { Assessment } from './assessment';
import type { Descriptor, Found } from './finding';

/**
 * It is what kubectl would print after `Warning:`, for a policy in Warn mode, a Pod Security level or a deprecated API.
 *
 * > `kubectl apply` will succeed with a warning. v1 Endpoints is deprecated. Use discovery.k8s.io/v1 EndpointSlice.
 *
 * Nothing fails today. Such a warning often comes before a refusal, so mend it while there is time. With
 * `--dry-run=server`, the server's other warnings are reported too.
 */
export const SERVER_WARNING: Descriptor<'server-warning'> = {
  code: 'server-warning',
  severity: 'information',
  meaning: 'The server will accept the apply with a warning.',
  find: warnings,
  inPatches: true,
};

function warnings({ applier, prediction: { result } }: Assessment): Found[] {
  return (result.status === 'stored' ? (result.warnings ?? []) : []).map(({ path, message }) => ({
    path,
    message: `${applier.subject} will succeed with a warning. ${message}`,
    managers: [],
    addition: (earlier) => (earlier.message.includes(message) ? undefined : message),
  }));
}
