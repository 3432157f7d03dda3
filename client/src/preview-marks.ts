import { Disposable, Range, type TextEditor, ThemeColor, window } from 'vscode';
import { paintViews, PREVIEW_SCHEME, REVIEW_SCHEME } from './views';

/** The comments that stand on changed lines: the first of the heading, and the mark of a conflict. */
const MARK = /^# (Now|After): .*|(?<= {2})# conflict: .*/;

/** Most themes draw comments in green or grey, which can hardly be read on the green of an added line. */
export function highlightPreviewMarks(): Disposable {
  const type = window.createTextEditorDecorationType({
    color: new ThemeColor('editor.foreground'),
    fontWeight: 'bold',
  });
  const paint = (editor: TextEditor): void => {
    const lines = editor.document.getText().split('\n');
    const ranges = lines.flatMap((text, line) => {
      const start = text.search(MARK);
      return start < 0 ? [] : [new Range(line, start, line, text.length)];
    });
    editor.setDecorations(type, ranges);
  };
  return Disposable.from(
    type,
    paintViews(({ uri }) => [PREVIEW_SCHEME, REVIEW_SCHEME].includes(uri.scheme), paint),
  );
}
