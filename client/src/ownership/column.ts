export interface Label {
  line: number;
  start: number;
  end: number;
  /** Absent where nobody owns the line. */
  manager?: string;
}

/** The managers' names in an ownership view's owner column: `ci, kube-controller-manager/scale │ …`. */
export function labelsIn(text: string): Label[] {
  return text.split('\n').flatMap((content, line): Label[] => {
    const column = content.slice(0, Math.max(0, content.indexOf(' │ '))).trimEnd();
    if (column === '(no owner)') return [{ line, start: 0, end: column.length }];
    return [...column.matchAll(/[^,\s][^,]*/g)].map(({ 0: label, index }) => ({
      line,
      start: index,
      end: index + label.length,
      manager: label.replace(/\/(scale|status|resize|ephemeralcontainers)$/, ''),
    }));
  });
}
