import { Disposable, Range, type TextEditor, ThemeColor, window, workspace } from 'vscode';
import { colourOf, COLOURS } from '../owners';
import { OWNERSHIP_SCHEME } from '../view-uri';
import { labelsIn } from './column';

/** Gives each manager in an ownership view the colour that it has in blame and in the tree. */
export function colourOwnerColumns(): Disposable {
  const types = new Map(
    [...COLOURS, colourOf(undefined)].map((id) => [
      id,
      window.createTextEditorDecorationType({ color: new ThemeColor(id) }),
    ]),
  );
  const paint = (editor: TextEditor): void => {
    const labels = labelsIn(editor.document.getText());
    for (const [id, type] of types) {
      const own = labels.filter(({ manager }) => colourOf(manager) === id);
      const ranges = own.map(({ line, start, end }) => new Range(line, start, line, end));
      editor.setDecorations(type, ranges);
    }
  };
  const paintAll = (): void =>
    window.visibleTextEditors.filter(({ document }) => document.uri.scheme === OWNERSHIP_SCHEME).forEach(paint);
  return Disposable.from(
    ...types.values(),
    window.onDidChangeVisibleTextEditors(paintAll),
    workspace.onDidChangeTextDocument(({ document }) => document.uri.scheme === OWNERSHIP_SCHEME && paintAll()),
  );
}
