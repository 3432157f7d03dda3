import type { Kuberc } from '../../cluster/kubeconfig/kuberc';
import type { Lookup } from '../../units/tool';
import type { KubectlFlags } from './send/apply';

/** The flags of `kubectl apply` that are followed, with the options that override them. */
const FOLLOWED = {
  'server-side': 'serverSide',
  'field-manager': 'fieldManager',
  'force-conflicts': 'forceConflicts',
} as const;
/** These change what an apply does too, but are taken only from flags. */
const PASSED_OVER = ['force', 'overwrite', 'prune', 'applyset', 'selector', 'namespace', 'context', 'validate'];

/** What a bare `kubectl apply` means for this user. Undefined if the kuberc says nothing that bears on it. */
export function defaultsIn(kuberc: Kuberc | undefined): KubectlFlags | undefined {
  if (!kuberc || ![...Object.keys(FOLLOWED), ...PASSED_OVER].some((name) => kuberc.apply.has(name))) return undefined;
  const isOn = (name: string): boolean => /^(?:1|t|true)$/i.test(kuberc.apply.get(name) ?? '');
  return {
    serverSide: isOn('server-side'),
    manager: kuberc.apply.get('field-manager') || undefined,
    force: isOn('force-conflicts'),
  };
}

/** Says which flags of the assumed command the user did not give, and which defaults were left out of it. */
export function kubercNotes({ kuberc, options }: Lookup): string[] {
  const spelled = (names: string[]): string =>
    names.flatMap((name) => (kuberc?.apply.has(name) ? [`--${name}=${kuberc.apply.get(name)}`] : [])).join(' ');
  const open = Object.entries(FOLLOWED).filter(([, option]) => (options[option] ?? 'auto') === 'auto');
  const [followed, passedOver] = [spelled(open.map(([name]) => name)), spelled(PASSED_OVER)];
  return [
    ...(followed ? [`Your kuberc gives kubectl apply ${followed}.`] : []),
    ...(passedOver ? [`Your kuberc gives kubectl apply ${passedOver}, which this check does not follow.`] : []),
  ];
}
