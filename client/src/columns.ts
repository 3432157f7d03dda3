import { ViewColumn, window } from 'vscode';

/** The editor group that shows a document now, if one does. */
export function columnOf(uri: string): ViewColumn | undefined {
  return window.visibleTextEditors.find(({ document }) => document.uri.toString() === uri)?.viewColumn;
}

/** Next to the manifest, not to the focus, so that one view after another opens no more groups. */
export function columnBeside(manifest: string): ViewColumn {
  const column = columnOf(manifest);
  return column === undefined ? ViewColumn.Active : column + 1;
}
