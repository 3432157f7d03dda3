const LONGEST_TEXT = 4096;
/** Each open-ended repeat can multiply the time of a failing match by the length of the text. */
const MOST_STEPS = 1e7;
const SHORT_TEXT = 20;

/** Flags, named and POSIX classes, and escapes that RE2 and JavaScript read differently. */
const DIALECT = /\(\?[^:]|\[\^?\]|\[:|\\[^dDwWsSbBtnr\W]/;

interface Pattern {
  expression: RegExp;
  repeats: number;
  /** A repeated group that itself repeats or branches can take exponential time. */
  nested: boolean;
}

const patterns = new Map<string, Pattern | undefined>();

/**
 * Whether a CRD's `pattern` surely rejects a text. The server uses RE2, which runs in linear time;
 * JavaScript backtracks, so a match that could be slow, or could come out differently, is not tried.
 */
export function failsPattern(source: string, text: string): boolean {
  if (!patterns.has(source)) patterns.set(source, compile(source));
  const pattern = patterns.get(source);
  if (!pattern || text.length > LONGEST_TEXT || !/^[ -~]*$/.test(text)) return false;
  const affordable = pattern.nested ? text.length <= SHORT_TEXT : text.length ** pattern.repeats <= MOST_STEPS;
  return affordable && !pattern.expression.test(text);
}

function compile(source: string): Pattern | undefined {
  if (DIALECT.test(source)) return undefined;
  const skeleton = source.replace(/\\.|\[(?:\\.|[^\]\\])*\]/g, 'x').replaceAll('(?:', '(');
  const repeats = (skeleton.match(/[*+{]/g)?.length ?? 0) + (source.startsWith('^') ? 0 : 1);
  try {
    return { expression: new RegExp(source), repeats, nested: /\)[*+{]/.test(skeleton) };
  } catch {
    return undefined;
  }
}
