import { type Connection, TextDocuments } from 'vscode-languageserver';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { OpenDocument, type View } from './open-document';
import type { Services } from './session';
import { fileOf, uriOf } from './uris';

/** Editors add their own dialects: `yaml.helm-values`. */
const LANGUAGES = /^(yaml|json|helm)\b/;
const EXTENSIONS = /\.(ya?ml|json)$/i;
/** Our own previews, and other revisions of a file: nobody is about to apply these. */
const OTHER_VIEWS = /^(applylens[\w-]*|git|gitlens|pr|review|fugitive|diffview|vscode-local-history):/;

/** The open documents that are served, kept in step with the editor. */
export class Documents {
  private readonly open = new Map<string, OpenDocument>();

  constructor(connection: Connection, services: Services) {
    const texts = new TextDocuments(TextDocument);
    texts.onDidOpen(({ document }) => {
      this.close(document.uri);
      if (isServed(document)) this.open.set(document.uri, new OpenDocument(document, services));
    });
    texts.onDidChangeContent(({ document }) => this.get(document.uri)?.changed());
    texts.onDidSave(({ document }) => {
      // Not every client watches files.
      services.lens.fileChanged(fileOf(document.uri));
      this.get(document.uri)?.saved();
    });
    texts.onDidClose(({ document }) => this.close(document.uri));
    texts.listen(connection);
  }

  get(uri: string): OpenDocument | undefined {
    return this.open.get(uri);
  }

  /** How the client knows a file. Clients differ in how they spell a URI, so an open document keeps its own. */
  identify(file: string): { uri: string; version: number | null } {
    const text = [...this.open.values()].find((document) => document.file === file)?.text;
    return { uri: text?.uri ?? uriOf(file), version: text?.version ?? null };
  }

  /** The document with the report for its latest text. Undefined if it is not served. */
  async view(uri: string): Promise<View | undefined> {
    return this.get(uri)?.view();
  }

  /** For a request that names a position: undefined too if the text has changed since it was made. */
  async viewAsAsked(uri: string): Promise<View | undefined> {
    const asked = this.get(uri)?.text.version;
    const view = await this.view(uri);
    return view?.report.version === asked ? view : undefined;
  }

  reconfigure(): void {
    for (const document of this.open.values()) document.reconfigure();
  }

  closeAll(): void {
    for (const uri of this.open.keys()) this.close(uri);
  }

  private close(uri: string): void {
    this.get(uri)?.close();
    this.open.delete(uri);
  }
}

function isServed({ uri, languageId }: TextDocument): boolean {
  return (LANGUAGES.test(languageId) || EXTENSIONS.test(uri)) && !OTHER_VIEWS.test(uri);
}
