// The server matches a CRD's `pattern` with RE2, in linear time. JavaScript backtracks, so a pattern from a cluster
// could hang it. Here it matches single characters only, and the rest follows every way through the pattern at once.

/** From the positions at which a part of a pattern may start, to those at which it may end. */
type Matcher = (starts: number[]) => number[];

/** Flags, named groups, POSIX classes, and escapes that RE2 and JavaScript read differently. */
const DIALECT = /\(\?[^:]|\[\^?\]|\[:|\\[^dDwWsStnr\W]/;
const TOKEN = /\(\?:|(?:[*+?]|\{\d+(?:,\d*)?\})\??|\[(?:\\.|[^\]\\])*\]|\\.|./gs;
const REPEAT = /^(?:([*+?])|\{(\d+)(,?)(\d*)\})/;
const PLAIN_TEXT = /^[\t\n -~]*$/;
const MOST_STEPS = 200_000;

/** Whether a pattern surely rejects a text. A match that could come out differently, or takes too long, does not. */
export function failsPattern(source: string, text: string): boolean {
  if (DIALECT.test(source) || !PLAIN_TEXT.test(text)) return false;
  try {
    return !new Match(source.match(TOKEN) ?? [], text).found();
  } catch {
    return false;
  }
}

class Match {
  private next = 0;
  private steps = 0;

  constructor(
    private readonly tokens: string[],
    private readonly text: string,
  ) {}

  found(): boolean {
    return this.alternatives()([...Array(this.text.length + 1).keys()]).length > 0;
  }

  private alternatives(): Matcher {
    const branches = [this.sequence()];
    while (this.tokens[this.next++] === '|') branches.push(this.sequence());
    return (starts) => [...new Set(branches.flatMap((branch) => branch(starts)))];
  }

  private sequence(): Matcher {
    const parts: Matcher[] = [];
    while (!['|', ')', undefined].includes(this.tokens[this.next])) parts.push(this.repeated(this.atom()));
    return (starts) => parts.reduce((positions, part) => part(positions), starts);
  }

  private atom(): Matcher {
    const token = this.tokens[this.next++] ?? '';
    if (token === '(' || token === '(?:') return this.alternatives();
    if (token === '^' || token === '$') {
      return (starts) => starts.filter((i) => i === (token === '^' ? 0 : this.text.length));
    }
    const character = new RegExp(token);
    return (starts) => this.counted(starts).flatMap((i) => (character.test(this.text.charAt(i)) ? [i + 1] : []));
  }

  private repeated(part: Matcher): Matcher {
    const repeat = REPEAT.exec(this.tokens[this.next] ?? '');
    if (!repeat) return part;
    this.next++;
    const [, sign, from, comma, to] = repeat;
    const least = sign ? Number(sign === '+') : Number(from);
    const most = sign === '?' ? 1 : sign || (comma && !to) ? Infinity : Number(to || from);
    return (starts) => {
      let fresh = starts;
      for (let round = 0; round < least; round++) fresh = part(this.counted(fresh));
      const ends = new Set(fresh);
      for (let round = least; round < most && fresh.length; round++) {
        fresh = part(this.counted(fresh)).filter((end) => !ends.has(end));
        for (const end of fresh) ends.add(end);
      }
      return [...ends];
    };
  }

  private counted(positions: number[]): number[] {
    this.steps += positions.length + 1;
    if (this.steps > MOST_STEPS) throw new RangeError('The match takes too long.');
    return positions;
  }
}
