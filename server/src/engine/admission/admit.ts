import type { KubeObject } from '../object';
import { joined, type Ruling, type Target } from '../write';
import type { AdmissionRequest } from './request';
import { webhooks } from './webhooks';

const VALIDATORS: readonly ((request: AdmissionRequest) => Ruling)[] = [webhooks];

/** What validating admission makes of an object that has passed validation. */
export function admit(object: KubeObject, { kind, live, admission: facts }: Target): Ruling {
  return facts ? joined(VALIDATORS.map((validator) => validator({ kind, object, live, facts }))) : {};
}
