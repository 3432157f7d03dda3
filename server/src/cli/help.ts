type Example = [words: string, meaning: string];

const EXAMPLES = {
  main: [
    ['check -f web.yaml', 'What would applying this file do, and to whose fields?'],
    ['preview -k overlays/prod', 'The same, with a diff'],
    ['preview --base main', 'What will merging this branch do to the cluster?'],
    ['blame deployment/web -n shop', 'Who owns each field of this live object?'],
    ['audit -A --server-side', 'Is each release ready for Helm 4 and server-side apply?'],
    ['check --help', "A command's flags, and more examples"],
  ],
  check: [
    ['check', 'Whatever .applylens.yaml covers'],
    ['check -R -f k8s --server-side --field-manager=ci', 'A folder, applied server-side'],
    ['check --chart charts/web --release web -n shop', 'A Helm upgrade'],
    ['check --repo .', 'All that Flux or Argo CD deploys from this checkout'],
    ['check -k overlays/prod --prune -l app=shop', 'With what kubectl would delete'],
    ['check -f web.yaml --snapshot cluster.snapshot.json', 'With no access to the cluster'],
    ['check -k overlays/prod -o github --fail-on error', 'In GitHub Actions'],
  ],
  preview: [
    ['preview -f web.yaml --server-side', 'What would a move to server-side apply change?'],
    ['preview --base origin/main -o markdown', 'What this branch changes, as a comment for a pull request'],
    ['preview -f web.yaml -o json', 'With the whole predicted object'],
    [`preview deployment/web --patch '{"spec":{"replicas":2}}' --type merge`, 'Whose fields would this patch take?'],
  ],
  audit: [
    ['audit -n shop', 'What will the next deploy undo, and which ownership will bite?'],
    ['audit -A --server-side --script plan.sh', 'Plan the move to server-side apply'],
    ['audit deployments -l app=web --applier flux', 'What would a move to Flux meet?'],
  ],
  blame: [
    ['blame -f web.yaml', 'The owners of what the file sets'],
    ['blame deployment/web -n shop', 'The whole live object, with injected and defaulted fields'],
  ],
  snapshot: [
    ['snapshot -R -f k8s --output-file cluster.snapshot.json', 'Record, with read access to the cluster'],
    ['check -R -f k8s --snapshot cluster.snapshot.json', 'Check later, with none'],
  ],
} satisfies Record<string, Example[]>;

export const EXIT_STATUSES = `
Exit status:
  0  clean
  1  findings at or above --fail-on
  2  a wrong call, or something could not be checked (with --strict, or verified)`;

/** `program` is the name that the user started it by. */
export function examples(program: string, topic: keyof typeof EXAMPLES): string {
  const entries = EXAMPLES[topic].map(([words, meaning]) => `  # ${meaning}\n  ${program} ${words}`);
  return `\nExamples:\n${entries.join('\n\n')}`;
}
