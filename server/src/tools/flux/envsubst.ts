import { RE2JS } from 're2js';

/** Gives a variable's value. `hasDefault` says that the text has one for it. */
export type Variables = (name: string, hasDefault: boolean) => string;

/** The text has a `${` that Flux cannot read. */
export class BadSubstitution extends Error {}

const MOST_NESTED = 100;
const NAME = /[\p{L}\p{Nd}_]+/uy;
const OPERATOR = /:[=\-?+]|[=:]|[,^]{1,2}|\/[/#%]?|##?|%%?|/y;

/** Flux's variable substitution. It looks like a shell's, but `$x` stays, and `:+` and `:?` give defaults too. */
export function envsubst(text: string, variables: Variables): string {
  return new Expansion(text, variables).all();
}

class Expansion {
  private offset = 0;
  private depth = 0;

  constructor(
    private readonly text: string,
    private readonly variables: Variables,
  ) {}

  all(): string {
    let result = '';
    while (this.offset < this.text.length) {
      result += this.take(/[^$]*/y);
      result += this.take(/\$\{/y) ? this.expression() : this.take(/\$\$?/y).slice(0, 1);
    }
    return result;
  }

  /** From after a `${` to after its `}`. */
  private expression(): string {
    if (++this.depth > MOST_NESTED) throw new BadSubstitution();
    const isLength = this.take(/#/y) !== '';
    const name = this.need(NAME);
    const operator = isLength ? '' : this.take(OPERATOR);
    const words = this.wordsFor(operator);
    this.need(/\}/y);
    this.depth--;
    const hasDefault = /^(:.|=)$/.test(operator);
    const value = this.variables(name, hasDefault);
    if (isLength) return String(Buffer.byteLength(value));
    return hasDefault ? value || words.join('') : operate(operator, value, words);
  }

  private wordsFor(operator: string): string[] {
    const anyWord = /(?:[^}$]|\$(?!\{))+/y;
    if (operator === ':') {
      const start = this.word(/(?:[^:}$]|\$(?!\{))+/y);
      return this.take(/:+/y) ? [start, this.word(anyWord)] : [start];
    }
    if (operator.startsWith('/')) {
      const escaped = (word: RegExp): string => this.word(word, /\$(\$)|\\([/\\])/g);
      const pattern = this.sees('/') ? '' : escaped(/(?:\\[/\\]|[^/$]|\$(?!\{))+/y);
      this.need(/\/+/y);
      return this.sees('}') ? [pattern] : [pattern, escaped(anyWord)];
    }
    if (/^[#%]/.test(operator)) return [this.word(anyWord)];
    const words: string[] = [];
    if (/^[:=]/.test(operator)) while (!this.sees('}')) words.push(this.word(anyWord));
    return words;
  }

  private word(plain: RegExp, escapes?: RegExp): string {
    if (this.take(/\$\{/y)) return this.expression();
    return escapes ? this.need(plain).replace(escapes, '$1$2') : this.need(plain);
  }

  private sees(character: string): boolean {
    return this.text[this.offset] === character;
  }

  private take(pattern: RegExp): string {
    pattern.lastIndex = this.offset;
    const found = pattern.exec(this.text)?.[0] ?? '';
    this.offset += found.length;
    return found;
  }

  private need(pattern: RegExp): string {
    const found = this.take(pattern);
    if (found === '') throw new BadSubstitution();
    return found;
  }
}

function operate(operator: string, value: string, [first = '', second]: string[]): string {
  const [head = '', ...tail] = value;
  switch (operator) {
    case '^':
      return head.toUpperCase() + tail.join('');
    case ',':
      return head.toLowerCase() + tail.join('');
    case '^^':
      return value.toUpperCase();
    case ',,':
      return value.toLowerCase();
    case ':':
      return part(value, first, second);
    case '/':
      return value.replace(first, () => second ?? '');
    case '//':
      return value.replaceAll(first, () => second ?? '');
    case '/#':
      return second !== undefined && value.startsWith(first) ? second + value.slice(first.length) : value;
    case '/%':
      return second !== undefined && value.endsWith(first)
        ? value.slice(0, value.length - first.length) + second
        : value;
    case '#':
    case '##':
      return withoutPrefix(value, first, operator === '##');
    case '%':
    case '%%':
      // Flux turns the pattern round too, so a class such as `[0-9]` matches nothing here.
      return reversed(withoutPrefix(reversed(value), reversed(first), operator === '%%'));
    default:
      return value;
  }
}

/** Offsets count bytes. */
function part(value: string, offset: string, length: string | undefined): string {
  if (![offset, length ?? '0'].every((number) => /^[+-]?\d+$/.test(number))) return value;
  const bytes = Buffer.from(value);
  const start = Number(offset) < 0 ? Math.max(0, bytes.length + Number(offset)) : Number(offset);
  const count = Number(length ?? bytes.length);
  return bytes.subarray(start, Math.max(0, count < 0 ? bytes.length + count : start + count)).toString();
}

function withoutPrefix(value: string, glob: string, isLongest: boolean): string {
  const any = isLongest ? '.*' : '.*?';
  const source = glob.replace(/\[\^?[^\]]+\]|\\.|[^]/gu, (token) => {
    if (token === '*' || token === '?') return token === '*' ? any : '.';
    return /^\[./.test(token) ? token : RE2JS.quote(token.replace(/^\\(?=.)/, ''));
  });
  try {
    // A pattern of stars alone must still take one character.
    const prefix = RE2JS.compile(/^\*+$/.test(glob) ? `.${any}` : source, RE2JS.DOTALL).matcher(value);
    return prefix.lookingAt() ? value.slice(prefix.end()) : value;
  } catch {
    return value;
  }
}

function reversed(text: string): string {
  return [...text].reverse().join('');
}
