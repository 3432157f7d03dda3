import { ifPresent } from '../fact';
import { listAt, stringAt } from '../json';
import type { Ruling } from '../write';
import { matchWebhook } from './match';
import type { AdmissionRequest } from './request';
import type { Unverified } from './unverified';

const POWERS = { mutatingWebhooks: 'change or refuse', validatingWebhooks: 'refuse' } as const;

/** What a webhook answers cannot be known without calling it, so each one that would be called is unverified. */
export function webhooks(request: AdmissionRequest): Ruling {
  const unverified = (['mutatingWebhooks', 'validatingWebhooks'] as const).flatMap((list) =>
    (ifPresent(request.facts[list]) ?? [])
      .flatMap((configuration) => listAt(configuration, 'webhooks'))
      .filter((webhook) => matchWebhook(webhook, request))
      .map((webhook): Unverified => {
        const name = stringAt(webhook, 'name') ?? '';
        return { type: 'webhook', name, message: `The webhook ${name} may ${POWERS[list]} the write.` };
      }),
  );
  return { unverified };
}
