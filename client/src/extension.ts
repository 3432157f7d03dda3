import { type ExtensionContext, window } from 'vscode';
import { Audit } from './audit';
import { Blame } from './blame';
import { registerCommands } from './commands';
import { Documents } from './documents';
import { LoginConsent } from './login-consent';
import { registerMcp } from './mcp';
import { colourOwnerColumns, OwnershipDocuments } from './ownership/documents';
import { OwnershipTree } from './ownership/tree';
import { Previews } from './previews';
import { Review } from './review';
import { Server } from './server';
import { Choices } from './settings';
import { startOnDemand } from './start-on-demand';
import { StatusBar } from './status/bar';
import { Pickers } from './status/pickers';

let server: Server | undefined;

export function activate(context: ExtensionContext): void {
  const log = window.createOutputChannel('Apply Lens', { log: true });
  const choices = new Choices(context.workspaceState);
  const consent = new LoginConsent(context.globalState);
  const bundle = context.asAbsolutePath('dist/applylens.js');
  server = new Server({ bundle, log, choices, consent });

  const documents = new Documents(server);
  const blame = new Blame(server, documents);
  const previews = new Previews(server, documents);
  const ownership = new OwnershipDocuments(server, documents);
  const audit = new Audit(server);
  const pickers = new Pickers(server, documents, choices);
  const review = new Review(server, documents, choices);

  context.subscriptions.push(
    documents,
    blame,
    previews,
    ownership,
    review,
    audit,
    server.onState((state) => void choices.migrate(state)),
    colourOwnerColumns(),
    new OwnershipTree(server, documents),
    new StatusBar(server, documents, consent),
    registerCommands({ context, log, server, documents, blame, previews, ownership, audit, pickers, review }),
    startOnDemand(server),
    registerMcp(bundle),
  );
}

export async function deactivate(): Promise<void> {
  await server?.dispose();
}
