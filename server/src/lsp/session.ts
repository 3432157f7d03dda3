import type { Lens } from '../analysis';
import type { Configurations } from './configurations';
import type { Documents } from './documents';
import type { Editor } from './editor';
import type { Problems } from './problems';
import type { WorkspaceCheck } from './workspace-check';

/** What open documents and the workspace check both work with. */
export interface Services {
  editor: Editor;
  lens: Lens;
  configurations: Configurations;
  problems: Problems;
}

/** All that lives from `initialize` to `exit`. */
export interface Session extends Services {
  documents: Documents;
  workspaceCheck: WorkspaceCheck;
}
