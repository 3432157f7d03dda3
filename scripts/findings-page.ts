// docs/findings.md, made from the descriptors of the finding codes and the comments above them.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DESCRIPTORS } from '../server/src/findings/codes';
import { capitalised } from '../server/src/findings/wording';

const FINDINGS = join(__dirname, '..', 'server', 'src', 'findings');
export const PAGE = join(__dirname, '..', 'docs', 'findings.md');

const INTRODUCTION = `<!-- Written by \`npm run docs\` from the comments in server/src/findings. Edit those. -->

# Findings

A finding says what an apply will do to one field or one object. Each has a code, which you can pass to \`--ignore\` (see
[configuration](configuration.md)). A finding about a line that you removed sits on the nearest parent key.

If several codes fit one field, you get the first on this page, and its message carries the rest. There are two
exceptions: a warning wins over an earlier code that is only information, and a few codes stand beside another, as
their sections say.

An object also has an **outcome**: \`create\`, \`change\`, \`unchanged\`, \`delete\`, \`rejected\` or \`unknown\`. The outcome is
about values. A change of owner, a new last-applied annotation, or a null or an empty list in place of nothing is not a
\`change\`. A new list order or an empty map is.

## Fixes

A fix is an edit, or a command for you to run. Apply Lens never runs a command itself.

- An edit to a field is tried first. It is made on a copy, rendered again and predicted again, in every unit that holds
  the file. The title says what else it changes.
- A command that patches or applies an object is predicted first too.
- Three kinds of fix are not tried, because there is nothing to predict: a comment that ignores a finding, a comment
  that says who applies the file, and a command that keeps or deletes a whole object.

A fix is **preferred** only if taking it loses nothing. [Limits](limits.md) says how many fixes are tried.

## Two words

- An **earlier identity** is a name under which the same applier wrote before. It is \`kubectl-create\`,
  \`kubectl-last-applied\`, \`before-first-apply\`, or the applier's own name with the other operation. For server-side
  kubectl it is also \`kubectl-client-side-apply\`.
- A field is **dropped** when the manifest lacks it, but the applier once set it. That shows in last-applied, in the Helm
  record, or in the fields that the applier or an earlier identity owns. Server defaults never count.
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
