// docs/findings.md, made from the descriptors of the finding codes and the comments above them.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DESCRIPTORS } from '../server/src/findings/codes';
import { capitalised } from '../server/src/findings/wording';

const FINDINGS = join(__dirname, '..', 'server', 'src', 'findings');
export const PAGE = join(__dirname, '..', 'docs', 'findings.md');

const INTRODUCTION = `<!-- Written by \`npm run docs\` from the comments in server/src/findings. Edit those. -->

# Findings

A finding says what an apply will do to one field or one object. You can pass its code to \`--ignore\`. It is shown on the
line that sets the field, which can be in a patch, a values file, a Kustomization or an Application. A finding about a
line that you removed is on the nearest parent key.

If several codes fit one field, you get the first on this page, and its message includes the others. A warning wins over
an earlier code that is only information.

This page uses the [common terms](concepts.md#terms), and two more:

- An **earlier identity** is a manager name that the same applier used before: \`kubectl-create\`, \`kubectl-last-applied\`,
  \`before-first-apply\`, or its own name with the other operation (Apply or Update). For server-side kubectl,
  \`kubectl-client-side-apply\` is one too.
- A field is **dropped** if the applier once set it and the manifest no longer does. Server defaults never count.

## Fixes

A fix is an edit, or a command for you to run. It is **preferred** only if taking it loses nothing.

Each fix is tried before it is offered, up to a [limit](limits.md#what-is-shown). An edit is made on a copy, and rendered
and predicted again in every unit that holds the file. Its title says what else it changes. Only fixes that add a comment,
or that keep or delete a whole object, are not tried.

An edit keeps comments, indentation and line ends. If a YAML alias would change with it, the alias is written out with its
old value. Nothing is edited if the file has changed since the fix was offered.
`;

export function findingsPage(): string {
  const names = readdirSync(FINDINGS).filter((name) => name.endsWith('.ts'));
  const source = names.map((name) => readFileSync(join(FINDINGS, name), 'utf8')).join('\n');
  const sections = DESCRIPTORS.map(({ code, severity, meaning }) => {
    const comment = new RegExp(`^/\\*\\*\\n((?: \\*.*\\n)+) \\*/\\nexport const \\w+: Descriptor<'${code}'>`, 'm');
    const text = comment.exec(source)?.[1]?.replace(/^ \* ?/gm, '');
    if (text === undefined) throw new Error(`The descriptor of ${code} has no comment. Write its documentation there.`);
    return `## ${code}\n\n${capitalised(severity)}. ${meaning}\n\n${text}`;
  });
  return [INTRODUCTION, ...sections].join('\n');
}

if (require.main === module) writeFileSync(PAGE, findingsPage());
