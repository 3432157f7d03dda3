import { commands, type Disposable, type Uri, window } from 'vscode';
import type { ObjectParams } from '../../server/src/lsp/protocol';
import { columnBeside } from './columns';
import type { Documents } from './documents';
import { serveLiveContent } from './live-content';
import { oneLine } from './plain-text';
import type { Server } from './server';
import { PREVIEW_SCHEME, type PreviewMode, type Subject, viewUri } from './view-uri';

const TITLES: Record<PreviewMode, string> = {
  configured: 'live ↔ after apply',
  'server-side': 'live ↔ after server-side apply',
  'client-side': 'live ↔ after client-side apply',
};

/** The live object against the predicted one, in the diff editor. */
export class Previews {
  private readonly content: Disposable;

  constructor(
    private readonly server: Server,
    documents: Documents,
  ) {
    this.content = serveLiveContent(PREVIEW_SCHEME, documents, (subject) => this.read(subject));
  }

  async show(object: ObjectParams, mode: PreviewMode): Promise<void> {
    const preview = await this.server.request('applylens/preview', { ...object, mode });
    if (!preview) return void window.showInformationMessage('This file has no Kubernetes object to preview.');
    const subject = { uri: object.uri, id: preview.id, mode };
    const uriOf = (side: Subject['side']): Uri => viewUri(PREVIEW_SCHEME, `${side}.yaml`, { ...subject, side });
    const title = `${oneLine(preview.title)} (${TITLES[mode]})`;
    const options = { viewColumn: columnBeside(object.uri) };
    await commands.executeCommand('vscode.diff', uriOf('live'), uriOf('predicted'), title, options);
  }

  dispose(): void {
    this.content.dispose();
  }

  private async read({ uri, id, mode = 'configured', side = 'predicted' }: Subject): Promise<string> {
    const preview = await this.server.request('applylens/preview', { uri, id, mode });
    return preview?.[side] ?? '# Not checked: the manifest no longer has this object.\n';
  }
}
