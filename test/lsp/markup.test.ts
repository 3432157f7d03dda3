import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { MARKDOWN } from '../../server/src/lsp/markup';
import { oneLine } from '../../server/src/lsp/text';

const PIECES = [
  ...'`*_[]()<>!#\\&~|-+=: \n\r\t\u2028\u202e\x1b',
  ...['``', '```', '1.', 'x', '    ', '&lt;', '<img src=x>', '<b>', '[a](command:x)', '![a](x)', '---'],
  ...['https://example.com', 'www.example.com', 'a@example.com'],
];
const hostile = fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 8 }).map((pieces) => pieces.join(''));
const seeded = { seed: 1, numRuns: 1000 };

// As GitHub's dialect does, this links only what starts with a scheme or `www.`.
const parser = new MarkdownIt({ html: true, linkify: true });
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

function parsed(markdown: string) {
  const blocks = parser.parse(markdown, {});
  expect(blocks.map(({ type }) => type)).toEqual(['paragraph_open', 'inline', 'paragraph_close']);
  return blocks[1]!.children!;
}

test('text comes out as it went in', () => {
  fc.assert(
    fc.property(hostile, (text) => {
      const tokens = parsed(`a ${MARKDOWN.text(text)} z`);
      expect(tokens.map(({ type, content }) => [type, content])).toEqual([['text', `a ${oneLine(text)} z`]]);
    }),
    seeded,
  );
});

test('nothing breaks out of a code span', () => {
  fc.assert(
    fc.property(hostile, (text) => {
      const tokens = parsed(`a ${MARKDOWN.code(text)} z`);
      expect(tokens.map(({ type }) => type)).toEqual(['text', 'code_inline', 'text']);
      expect(tokens[1]!.content.trim()).toBe(oneLine(text).trim());
    }),
    seeded,
  );
});

test('a whole hover holds only text, code and bold, on the lines that it was given', () => {
  fc.assert(
    fc.property(hostile, hostile, hostile, hostile, (name, value, about, note) => {
      const first = `${MARKDOWN.strong(`${name}x`)} · live ${MARKDOWN.code(value)}: ${MARKDOWN.sentence(about)}`;
      const types = parsed(MARKDOWN.lines([first, MARKDOWN.sentence(`${note}.`)])).map(({ type }) => type);
      expect(types.filter((type) => !/^(text|code_inline|strong_open|strong_close)$/.test(type))).toEqual([
        'hardbreak',
      ]);
    }),
    seeded,
  );
});

test('ordinary names stay readable in editors that show the source', () => {
  expect(MARKDOWN.sentence('kube-controller-manager set spec.replicas: see `web`')).toBe(
    'kube-controller-manager set spec.replicas: see `web`',
  );
});

test('addresses do not become links', () => {
  expect(MARKDOWN.text('www.example.com a@example.com')).toBe('www\\.example.com a\\@example.com');
});
