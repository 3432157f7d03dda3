export interface ApplierChoice {
  label: string;
  flags: string;
  /** The user is asked for the field manager. */
  named?: true;
}

export const APPLIERS: ApplierChoice[] = [
  { label: 'kubectl apply', flags: '--applier=kubectl' },
  { label: 'kubectl apply --server-side', flags: '--applier=kubectl --server-side', named: true },
  {
    label: 'kubectl apply --server-side --force-conflicts',
    flags: '--applier=kubectl --server-side --force-conflicts',
    named: true,
  },
  { label: 'Helm', flags: '--applier=helm' },
  { label: 'Helm 4, server-side', flags: '--applier=helm --server-side=true' },
  { label: 'Argo CD', flags: '--applier=argocd' },
  { label: 'Argo CD, server-side', flags: '--applier=argocd --server-side' },
  { label: 'Flux', flags: '--applier=flux' },
];

const VALUE = String.raw`(?:"[^"]*"|'[^']*'|\\.|[^\s"'\\])+`;
const WORD = new RegExp(String.raw`--(?:applier|field-manager)\s+${VALUE}|${VALUE}|\S`, 'g');
const NAMES_APPLIER = /^--(applier|field-manager|server-side|force-conflicts)(=|\s|$)/;

/** A picked applier replaces the whole of the one in the settings, and leaves their other flags as they are. */
export function withApplier(flags: string | undefined, applier: string | undefined): string | undefined {
  if (!flags || !applier) return applier ?? flags;
  const others = (flags.match(WORD) ?? []).filter((word) => !NAMES_APPLIER.test(word));
  return [...others, applier].join(' ');
}

export function withManager(flags: string, manager: string): string {
  return `${flags} --field-manager='${manager.replaceAll("'", `'\\''`)}'`;
}
