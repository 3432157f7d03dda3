import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { doubtsIn } from '../../server/src/render/helm/doubts';
import { spotsOf, stripMarkers, withMarkers } from '../../server/src/render/helm/marker';
import { piecesOf, valuesReadBy } from '../../server/src/render/helm/template';

const mark = (template: string, named = true) =>
  withMarkers(
    template,
    spotsOf(template, { named }).map((spot, id) => ({ ...spot, id })),
  );

describe('markers', () => {
  it.each([
    ['a: 1\n\n  b: 2\n', '§a: 1\n\n  §b: 2\n'],
    ['a: {{ .x }}-y', '§a: {{ "§" }}{{ .x }}§-y'],
    ['a:\n  {{- toYaml . }}', '§a:\n  {{- "§" }}{{- toYaml . }}'],
    ['{{-3}}', '{{ "§" }}{{-3}}'],
    ['{{ if .a -}}\n  x\n{{- else }}{{ $b := 1 }}{{ end }}', '{{ if .a -}}\n  §x\n{{- else }}{{ $b := 1 }}{{ end }}'],
    ['{{ print "}}" `}}\n` \'"\' }}', '{{ "§" }}{{ print "}}" `}}\n` \'"\' }}'],
    ["{{- /* it's {{ x }}\nmore */ -}}a", "{{- /* it's {{ x }}\nmore */ -}}§a"],
    ['{{ ifx }}{{ range . }}{{ break }}{{ end }}', '{{ "§" }}{{ ifx }}{{ range . }}{{ break }}{{ end }}'],
    [
      '{{ define "x" }}\nname-{{ .a }}\n{{ if .b }}\n- key: {{ .c }}\n{{ end }}http://x{{ end }}z',
      '{{ define "x" }}\nname-{{ .a }}\n{{ if .b }}\n§- key: {{ .c }}\n{{ end }}http://x{{ end }}§z',
    ],
  ])('marks %j', (template, expected) => {
    expect(mark(template).replace(/\uE000\d+\uE001/g, '§')).toBe(expected);
  });

  it('can leave named templates alone', () => {
    const template = '{{ define "x" }}\nkey: 1\n{{ end }}';
    expect(mark(template, false)).toBe(template);
  });

  it('gives the column of each marker in the stripped line', () => {
    expect(stripMarkers('  \uE00012\uE001a: \uE0003\uE001b')).toEqual({
      text: '  a: b',
      markers: [
        { id: 12, column: 2 },
        { id: 3, column: 5 },
      ],
    });
  });

  it('only ever adds markers, whatever the text', () => {
    const part = fc.constantFrom(
      '{{',
      '{{- ',
      ' -}}',
      '}}',
      '/*',
      '*/',
      '"',
      '`',
      '\n',
      ' ',
      'if x',
      'end',
      'define "a"',
      'k: v',
    );
    const property = fc.property(fc.array(part, { maxLength: 30 }), (parts) => {
      const template = parts.join('');
      expect(
        piecesOf(template)
          .map(({ start, end }) => template.slice(start, end))
          .join(''),
      ).toBe(template);
      expect(mark(template).replace(/\{\{-? "\uE000\d+\uE001" \}\}|\uE000\d+\uE001/g, '')).toBe(template);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

it.each([
  ['{{ .Values.a.b | default $.Values.c }}', ['a.b', 'c']],
  ['{{ with .Values.a }}{{ if .b }}{{ toYaml . }} ', ['a']],
  ['{{ with .Values.a }}{{ with .b }}{{ .c }}', ['a.b.c']],
  ['{{ range .Values.a }}{{ .b }}', []],
  ['{{ print ".Values.a" 1.5 $x.b }}', []],
])('finds the values that %j reads', (template, paths) => {
  const action = piecesOf(template).findLast(({ kind }) => kind === 'print')!;
  expect(valuesReadBy(action).map((path) => path.join('.'))).toEqual(paths);
});

describe('doubts', () => {
  const doubts = (text: string, other = '', { isUpgrade = true, data = [] as string[] } = {}) => {
    const templates = [
      { name: 'c/templates/a.yaml', text },
      { name: 'c/templates/b.yaml', text: other },
    ];
    return doubtsIn(templates, { isUpgrade, data })
      .get('c/templates/a.yaml')!
      .map(({ piece, indent }) => [piece.code, indent]);
  };

  it.each([
    ['a: {{ .Values.lookup }} {{ "now" }} lookup', '', []],
    ['{{ $a := lookup }}{{ $b := $a.x }}\nk: {{ $b }}', '', [['$b', Infinity]]],
    ['{{ range $k := lookup }}{{ end }}{{ range $k := .x }}\nk: {{ $k }}{{ end }}', '', []],
    ['{{ $a := 1 }}{{ range .x }}\nk: {{ $a }}{{ $a = now }}{{ end }}', '', [['$a', Infinity]]],
    ['{{ $d := dict }}{{ $_ := set $d "k" now }}\n{{ $d | nindent 4 }}', '', [['$d | nindent 4', 4]]],
    ['{{ if .x }}\n  a: 1\n{{ else if lookup }}\n    b: 2\n{{ end }}', '', [['if .x', 2]]],
    ['{{ if lookup }}{{ fail "taken" }}{{ end }}', '', []],
    ['k: {{ .Values.key }}', '{{ $_ := set .Values "key" (lookup) }}', [['.Values.key', Infinity]]],
    ['k: {{ include (print $p "/b.yaml") . }}', '{{ now }}', [['include (print $p "/b.yaml") .', Infinity]]],
    [
      'k: {{ include "a" . }}{{ include "c" . }}',
      '{{ define "a" }}{{ include "b" . }}{{ end }}{{ define "b" }}{{ $v := now }}{{ $v }}{{ end }}{{ define "c" }}{{ $v := 1 }}{{ $v }}{{ end }}',
      [['include "a" .', Infinity]],
    ],
  ])('in %j', (text, other, expected) => {
    expect(doubts(text, other)).toEqual(expected);
  });

  it('knows the revision of an install, and doubts tpl only if it may be given a lookup', () => {
    expect(doubts('k: {{ .Release.Revision }}', '', { isUpgrade: false })).toEqual([]);
    expect(doubts('k: {{ tpl .x . }}', '', { data: ['{{ .y }}'] })).toEqual([]);
    expect(doubts('k: {{ tpl .x . }}', '', { data: ['{{ lookup }}'] })).toHaveLength(1);
  });
});
