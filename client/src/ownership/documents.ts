import { type Disposable, languages, Range, Uri, window, workspace } from 'vscode';
import type { ObjectParams } from '../../../server/src/lsp/protocol';
import { columnBeside, columnOf } from '../columns';
import type { Documents } from '../documents';
import { serveLiveContent } from '../live-content';
import { inNotification } from '../plain-text';
import type { Server } from '../server';
import { OWNERSHIP_SCHEME, type Subject, viewUri } from '../view-uri';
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
    if (!view) return void window.showInformationMessage(this.whyNone(object.uri));
    const uri = viewUri(OWNERSHIP_SCHEME, `${view.title} (owners)`, { uri: object.uri, id: view.id });
    const document = await languages.setTextDocumentLanguage(await workspace.openTextDocument(uri), OWNERSHIP_SCHEME);
    await window.showTextDocument(document, { viewColumn: columnBeside(object.uri), selection });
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
    return view?.text ?? `# ${this.whyNone(uri)}\n`;
  }

  private whyNone(uri: string): string {
    const state = this.documents.state(uri);
    if (state?.notChecked) return inNotification(state.notChecked.message);
    if (!state?.objects.length) return 'The file has no Kubernetes object.';
    return 'The object is not in the cluster, so nobody owns its fields.';
  }
}
