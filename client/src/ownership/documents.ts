import { Disposable, languages, Range, type TextEditor, ThemeColor, Uri, window, workspace } from 'vscode';
import type { ObjectParams } from '../../../server/src/lsp/protocol';
import type { Documents } from '../documents';
import { colourOf, COLOURS, labelsIn } from '../owners';
import { inNotification } from '../plain-text';
import type { Server } from '../server';
import { gapOf, objectAt } from '../status/status';
import { columnOf, groupBeside, OWNERSHIP_SCHEME, serveLiveContent, type Subject, viewUri } from '../views';
import type { Destination } from './nodes';

/** The whole live object behind an owner column, as a read-only document. */
export class OwnershipDocuments {
  private readonly content: Disposable;

  constructor(
    private readonly server: Server,
    private readonly documents: Documents,
  ) {
    this.content = serveLiveContent(OWNERSHIP_SCHEME, documents, (subject) => this.read(subject));
  }

  async show(object: ObjectParams, selection?: Range): Promise<void> {
    const [view] = await this.server.request('applylens/ownership', object);
    if (!view) return void window.showInformationMessage(this.whyNone(object));
    const uri = viewUri(OWNERSHIP_SCHEME, `${view.title} (owners)`, { uri: object.uri, id: view.id });
    const document = await languages.setTextDocumentLanguage(await workspace.openTextDocument(uri), OWNERSHIP_SCHEME);
    await window.showTextDocument(document, { viewColumn: await groupBeside(object.uri), selection });
  }

  async goTo({ uri, id, line, location }: Destination): Promise<void> {
    if (!location) return this.show({ uri, id }, new Range(line, 0, line, 0));
    const { start } = location.range;
    const selection = new Range(start.line, start.character, start.line, start.character);
    await window.showTextDocument(Uri.parse(location.uri), { viewColumn: columnOf(uri), selection });
  }

  dispose(): void {
    this.content.dispose();
  }

  private async read({ uri, id }: Subject): Promise<string> {
    const [view] = await this.server.request('applylens/ownership', { uri, id });
    return view?.text ?? `# ${this.whyNone({ uri, id })}\n`;
  }

  private whyNone(at: ObjectParams): string {
    const state = this.documents.state(at.uri);
    const gap = state && gapOf(state, objectAt(state, at));
    if (gap) return inNotification(gap.message);
    if (!state?.objects.length) return inNotification(state?.notes?.[0] ?? 'The file has no Kubernetes object.');
    return 'The object is not in the cluster, so nobody owns its fields.';
  }
}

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
    window.visibleTextEditors.filter(({ document }) => document.languageId === OWNERSHIP_SCHEME).forEach(paint);
  return Disposable.from(
    ...types.values(),
    window.onDidChangeVisibleTextEditors(paintAll),
    workspace.onDidChangeTextDocument(({ document }) => document.languageId === OWNERSHIP_SCHEME && paintAll()),
  );
}
