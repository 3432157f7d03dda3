import type { OwnerView } from '../../server/src/lsp/protocol';

/** The managers' theme colours, which package.json declares. */
export const COLOURS = Array.from({ length: 8 }, (_, index) => `applylens.manager${index + 1}`);

const UNITS: [Intl.RelativeTimeFormatUnit, seconds: number][] = [
  ['year', 365 * 86_400],
  ['month', 30 * 86_400],
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
];

/** The theme colour of a manager. It depends on the name alone, so it is the same in every file and window. */
export function colourOf(manager: string | undefined): string {
  if (manager === undefined) return 'applylens.blameForeground';
  // With this multiplier the managers of kubectl, Helm, Argo CD, Flux and Kubernetes all differ.
  const hash = [...manager].reduce((sum, character) => (sum * 477 + character.charCodeAt(0)) % 65_521, 0);
  return `applylens.manager${(hash % COLOURS.length) + 1}`;
}

/** `Apply`, or `Update through /scale`. */
export function howWritten({ operation, subresource }: OwnerView): string {
  return subresource ? `${operation} through /${subresource}` : operation;
}

/** The time is that of the manager's last write to the object, which may have been to another field. */
export function lastWrite({ time }: OwnerView, now: number): string | undefined {
  return time && `last wrote ${ago(time, now)}`;
}

export function ago(time: string, now: number): string {
  const seconds = (now - Date.parse(time)) / 1000;
  const unit = UNITS.find(([, length]) => seconds >= length);
  return unit ? new Intl.RelativeTimeFormat('en').format(-Math.floor(seconds / unit[1]), unit[0]) : 'just now';
}
