// Messages are written for the command line. This is the one place that puts their advice in the editor's words.

const IN_FLAGS = 'in a `# applylens:` comment or a rule of .applylens.yaml';
const AS_IT_STANDS = 'add the comment `# applylens: --applier kubectl`';
const SELECT_CONTEXT = 'Apply Lens: Select Context';

/** The first that fits a sentence rewrites it. */
const REWORDINGS: [advice: RegExp, inEditor: string][] = [
  [
    /^Set KUBECONFIG, or .*--offline\.$/,
    'Set KUBECONFIG or the setting applylens.kubeconfig, or run Apply Lens: Check With No Cluster.',
  ],
  [/^Leave out --offline\.$/, 'Run Apply Lens: Check Against a Cluster first.'],
  [/^Add a --context for each, or use --offline\.$/, `Review each after ${SELECT_CONTEXT}.`],
  [/use --offline\.$/, 'run Apply Lens: Check With No Cluster.'],
  [/^(?:Add|Allow that with) --[a-z-]+, or (?:turn on )?(applylens\.\w+)/, 'Turn on $1'],
  [/^Add --(fetch|lookup)\b/, 'Turn on applylens.$1 in your user settings'],
  [/^--(fetch|lookup) would/, 'The user setting applylens.$1 would'],
  [/^Check it without --lookup\.$/, 'Turn off applylens.lookup in your user settings.'],
  [/^Name it with --release and -n, or in a rule.*/, 'Name it with Apply Lens: Select Release.'],
  [/^Check it with --chart and --values, .*/, 'Name its release with Apply Lens: Select Release.'],
  [
    /^Name it with --release and -n, or name another --applier\.$/,
    `Give --release and -n ${IN_FLAGS}, or run Apply Lens: Select Applier.`,
  ],
  [/^Check (?:its chart|the chart|it) with --chart(?:, or render it first)?\.$/, 'Open it in the folder of its chart.'],
  [/^Check the Application that deploys it, with --repo\.$/, 'Open it in the checkout that its Application deploys.'],
  [/ its checkout with --repo\.$/, ' it in the checkout that the Application deploys.'],
  [/^Check with --repo\.$/, 'Run Apply Lens: Check Workspace.'],
  [/^Check without --base( to see them)?\.$/, 'Run Apply Lens: Check Workspace$1.'],
  [/^Choose a --base that renders, .*/, 'Review against a branch that renders.'],
  [/^Give --base a branch/, 'Review against a branch'],
  [/^Choose one with --context/, `Choose one with ${SELECT_CONTEXT}`],
  [/choose that --context\.$/, `choose that with ${SELECT_CONTEXT}.`],
  [/^Choose another --context, (.*) --gitops\.$/, `Run ${SELECT_CONTEXT}, $1 --gitops in a rule of .applylens.yaml.`],
  [/(choose (?:its|the)) --context(.*) --gitops\.$/i, '$1 context$2 --gitops in a rule of .applylens.yaml.'],
  [/^To check a whole manifest as it stands, .*/, `To check it as it stands, ${AS_IT_STANDS}.`],
  [/^To check one, name it with -f\.$/, `To check one, ${AS_IT_STANDS} to it.`],
  [/^Check its files with -k or -f\.$/, `To check one of its files by itself, ${AS_IT_STANDS}.`],
  [/check (the output.*) with (?:-f|`-f -`)\.$/, 'open $1.'],
  [/^Check (the post-renderer's output) with `-f -`\.$/, 'Open $1 to check that.'],
  [/^Run `applylens check` on its sources/, 'Run Apply Lens: Check Workspace on its sources'],
  [/^See applylens check --help\.$/, 'The manual lists the flags.'],
  [/^Check (the name, )?-n and --context\.$/, 'Check $1the namespace and the context.'],
  [/^Add --base to see/, 'Run Apply Lens: Review Changes to see'],
  [/, so --base has nothing/, ', so a review has nothing'],
  [/^Add --all-fixes to try them, .*/, 'Open the file to try them.'],
  [/^Add that flag\.$/, `Add that flag ${IN_FLAGS}.`],
  // The rest have no setting or command of their own, so the editor says where such a flag goes.
  [
    /(with|add|pass|Use) (--(?:gitops|as|release|skip-crds|create-namespace|helmfile|applier=\w+)|-n)(?=[.,;]|$)/,
    `$1 $2 ${IN_FLAGS}`,
  ],
];

export function inEditorWords(message: string): string {
  if (!/--[a-z]|[ `]-[fn]\b|`applylens /.test(message)) return message;
  const reworded = message.split(/(?<=\.) (?=[A-Z-])/).map((sentence) => {
    const rewording = REWORDINGS.find(([advice]) => advice.test(sentence));
    return rewording ? sentence.replace(...rewording) : sentence;
  });
  return reworded.join(' ');
}
