import type { Account, Ledger } from '../audit/ledger';
import { FLUX_SERVER_SIDE } from '../audit/remedy';
import { shellText } from '../findings/fixes/shell';
import { capitalised } from '../findings/wording';
import { forgettingWords } from '../tools/helm/records';
import type { AuditedUnit } from './audit';
import type { ObjectView } from './object';

const WIDTH = 116;
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;
const INTRODUCTION = [
  'Read this before you run it. Each command mends one object, and fails if the object has changed since the audit: ' +
    'then audit again. No command restarts a pod. Deploys, and changes to your sources, are left to you.',
  'Run it with a context that may patch these objects. Its arguments go to each kubectl: sh FILE --context=admin',
];
const BEGINNING = `failed=0
fail() {
  printf 'Not mended: %s\\n' "$1" >&2
  failed=$((failed + 1))
}`;
const ENDING = `if [ "$failed" -gt 0 ]; then
  echo "Failed commands: $failed. Audit again for a fresh plan." >&2
  exit 1
fi`;

/** The plan as a commented script for `sh`. */
export function auditScript(
  headline: string,
  notes: readonly string[],
  all: readonly { account: Account; views: ObjectView[]; unit: AuditedUnit }[],
  ledger: Ledger,
): string {
  const { cluster } = ledger;
  const aim = cluster?.clusterName ? [`--cluster=${cluster.clusterName}`] : [];
  const blocks = all.flatMap(({ account, views, unit }) => {
    const told = views.filter((view) => view.findings.length > 0 || view.outcome !== 'unchanged');
    const ordered = told.toSorted((a, b) => unit.objects.indexOf(a) - unit.objects.indexOf(b));
    const next = nextSteps(account, aim, ledger);
    if (ordered.length === 0 && next.length === 0) return [];
    const title = comment(`==== ${capitalised(unit.name)}: ${unit.summary}`);
    return [title, ...ordered.map((view) => objectLines(view, account, aim)), ...(next.length > 0 ? [next] : [])];
  });
  const top = [
    '#!/bin/sh',
    ...comment(`Apply Lens audit of ${headline}.`),
    ...[...notes, ...INTRODUCTION].flatMap((text) => ['#', ...comment(text)]),
  ];
  return `${[top, [BEGINNING], ...blocks, [ENDING]].map((lines) => lines.join('\n')).join('\n\n')}\n`;
}

function objectLines(view: ObjectView, { mendings }: Account, aim: string[]): string[] {
  const { kind, namespace, name, findings, planned } = view;
  const { steps = [], commands = [], outlook = [] } = mendings.get(planned.step) ?? {};
  const isOpen = steps.length === 0 && findings.length > 0;
  const title = `${kind} ${namespace ? `${namespace}/` : ''}${name}`.replace(UNPRINTABLE, ' ');
  const run = commands.map((words) => `kubectl "$@" ${shellText([...aim, ...words])}`).join(' &&\n  ');
  return [
    ...comment(title),
    ...findings.flatMap(({ code, message }) => comment(`${code}: ${message}`, '  ')),
    ...steps.flatMap((step) => comment(`Plan: ${step}.`, '  ')),
    ...(isOpen ? comment('Plan: no command mends this. See the fixes in the report.', '  ') : []),
    ...(outlook.length > 0 ? comment(`After this plan, the next deploy ${outlook.join('; ')}.`, '  ') : []),
    ...(run ? [`${run} || ${shellText(['fail', title])}`] : []),
  ];
}

/** The move itself needs the sources, so it is only described. */
function nextSteps(account: Account, aim: string[], { options, namespace }: Ledger): string[] {
  const { release, deploy, clientSide, unrecorded, tool } = account;
  const next = options.applier === 'flux' || options.applier === 'argocd' ? options.applier : undefined;
  if (next && (deploy ? deploy.changesTool : unrecorded > 0 && tool !== next)) return handingOn(account, next, aim);
  if (!deploy || (!deploy.changesTool && !(deploy.serverSide && clientSide > 0))) return [];
  if (!deploy.words) {
    const how = `Then make the move: set ${FLUX_SERVER_SIDE} in its HelmRelease. That takes helm-controller 1.5.`;
    return account.isFluxRelease ? comment(how) : [];
  }
  const home = release?.namespace ?? namespace;
  const input =
    deploy.tool === 'helm'
      ? [release?.name ?? options.release ?? 'RELEASE', 'CHART', ...(home ? [`--namespace=${home}`] : [])]
      : ['-f', 'FILES'];
  const how =
    deploy.tool === 'helm' ? `with your usual values${deploy.serverSide ? ' and Helm 4' : ''}` : 'with your manifests';
  return [...comment(`Then make the move, ${how}:`), ...quoted([...deploy.words, ...input])];
}

function handingOn({ release, isFluxRelease, unrecorded }: Account, tool: 'flux' | 'argocd', aim: string[]): string[] {
  const sentences = [
    isFluxRelease && 'Suspend its HelmRelease first. Flux uninstalls the release of one that is deleted while it runs.',
    `Then commit its sources, and let ${tool === 'flux' ? 'a Flux Kustomization' : 'Argo CD'} apply them.`,
    unrecorded > 0 && 'Audit again afterwards, for the entries of an applier that keeps no record.',
    release && tool === 'flux' && "For a HelmRelease instead, skip this release's commands, and keep its records.",
  ];
  const steps = sentences.flatMap((text) => (text ? comment(text) : []));
  if (!release) return steps;
  const why =
    'Once it has all the objects of the release, make Helm forget that. Do not uninstall it, which would delete them:';
  return [...steps, ...comment(why), ...quoted(['kubectl', ...aim, ...forgettingWords(release)])];
}

function quoted(words: string[]): string[] {
  return comment(shellText(words), '  ', Infinity);
}

/** No character of a name or a value can end the comment, or act on a terminal. */
function comment(text: string, indent = '', width = WIDTH): string[] {
  const lines = [''];
  for (const word of text.replace(UNPRINTABLE, ' ').split(' ')) {
    const last = lines.pop() ?? '';
    if (last && indent.length + last.length + word.length > width) lines.push(last, `${indent}${word}`);
    else lines.push(last ? `${last} ${word}` : word);
  }
  return lines.map((line) => `# ${indent}${line}`);
}
