import type { Account, Ledger } from '../audit/ledger';
import { shellText } from '../findings/fixes/shell';
import { capitalised } from '../findings/wording';
import { forgettingWords } from '../tools/helm/records';
import type { AuditedUnit } from './audit';
import type { ObjectView } from './object';

const WIDTH = 116;
const INTRODUCTION = [
  'Read this before you run it. Each command mends one object, and fails if the object has changed since the audit: ' +
    'then audit again. No command restarts a pod. Deploys, and changes to your sources, are left to you.',
  'Run it with a context that may patch these objects. Its arguments go to each kubectl: sh FILE --context=admin',
];
const ENDING = `if [ "$failed" -gt 0 ]; then
  echo "Failed commands: $failed. Audit again for a fresh plan." >&2
  exit 1
fi`;

/** The plan as a commented script for `sh`. */
export function auditScript(
  headline: string,
  all: readonly { account: Account; views: ObjectView[]; unit: AuditedUnit }[],
  { cluster }: Ledger,
): string {
  const aim = cluster?.clusterName ? [`--cluster=${cluster.clusterName}`] : [];
  const blocks = all.flatMap(({ account, views, unit }) => {
    const told = views.filter((view) => view.findings.length > 0 || view.outcome !== 'unchanged');
    const ordered = told.toSorted((a, b) => unit.objects.indexOf(a) - unit.objects.indexOf(b));
    const next = nextSteps(account, aim);
    if (ordered.length === 0 && next.length === 0) return [];
    const title = comment(`==== ${capitalised(unit.name)}: ${unit.summary}`);
    return [title, ...ordered.map((view) => objectLines(view, account, aim)), ...(next.length > 0 ? [next] : [])];
  });
  const top = [
    '#!/bin/sh',
    ...comment(`Apply Lens audit of ${headline}.`),
    ...INTRODUCTION.flatMap((text) => ['#', ...comment(text)]),
  ];
  return `${[top, ['failed=0'], ...blocks, [ENDING]].map((lines) => lines.join('\n')).join('\n\n')}\n`;
}

function objectLines(view: ObjectView, { mendings }: Account, aim: string[]): string[] {
  const { kind, namespace, name, findings, planned } = view;
  const { steps = [], words, outlook = [] } = mendings.get(planned.step) ?? {};
  const isOpen = steps.length === 0 && findings.length > 0;
  return [
    ...comment(`${kind} ${namespace ? `${namespace}/` : ''}${name}`),
    ...findings.flatMap(({ code, message }) => comment(`${code}: ${message}`, '  ')),
    ...steps.flatMap((step) => comment(`Plan: ${step}.`, '  ')),
    ...(isOpen ? comment('Plan: no command mends this. See the fixes in the report.', '  ') : []),
    ...(outlook.length > 0 ? comment(`After this plan, the next deploy ${outlook.join('; ')}.`, '  ') : []),
    ...(words ? [`kubectl "$@" ${shellText([...aim, ...words])} || failed=$((failed + 1))`] : []),
  ];
}

/** The move itself needs the sources, so it is only described. */
function nextSteps({ release, deploy, clientSide }: Account, aim: string[]): string[] {
  if (!deploy) return [];
  const indented = (words: string[]): string[] => comment(shellText(words), '  ', Infinity);
  const isHandedOn = deploy.changesTool;
  if (isHandedOn && !deploy.words) {
    const first = comment(
      `Then commit its sources, and let ${deploy.tool === 'flux' ? 'Flux' : 'Argo CD'} apply them.`,
    );
    if (!release) return first;
    const why = 'Once it has, make Helm forget the release. Do not uninstall it, which would delete its objects:';
    return [...first, ...comment(why), ...indented(['kubectl', ...aim, ...forgettingWords(release)])];
  }
  if (!deploy.words || (!isHandedOn && !(deploy.serverSide && clientSide > 0))) return [];
  const input =
    release && deploy.tool === 'helm'
      ? [release.name, 'CHART', `--namespace=${release.namespace}`]
      : deploy.tool === 'helm'
        ? ['RELEASE', 'CHART']
        : ['-f', 'FILES'];
  const how =
    deploy.tool === 'helm' ? `with your usual values${deploy.serverSide ? ' and Helm 4' : ''}` : 'with your manifests';
  return [...comment(`Then make the move, ${how}:`), ...indented([...deploy.words, ...input])];
}

/** No character of a name or a value can end the comment, or act on a terminal. */
function comment(text: string, indent = '', width = WIDTH): string[] {
  const lines = [''];
  for (const word of text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, ' ').split(' ')) {
    const last = lines.pop() ?? '';
    if (last && indent.length + last.length + word.length > width) lines.push(last, `${indent}${word}`);
    else lines.push(last ? `${last} ${word}` : word);
  }
  return lines.map((line) => `# ${indent}${line}`);
}
