import { Uri } from 'vscode';
import type { ObjectId, Requests } from '../../server/src/lsp/protocol';
import { oneLine } from './plain-text';

export const PREVIEW_SCHEME = 'applylens-preview';
export const OWNERSHIP_SCHEME = 'applylens-ownership';

export type PreviewMode = Requests['applylens/preview'][0]['mode'];

/** What a read-only document shows. Its URI carries this, so nothing else needs to remember it. */
export interface Subject {
  /** The manifest. */
  uri: string;
  id: ObjectId;
  mode?: PreviewMode;
  side?: 'live' | 'predicted';
}

/** `name` is what the tab shows, so it must not read as a path. */
export function viewUri(scheme: string, name: string, subject: Subject): Uri {
  return Uri.from({ scheme, path: `/${oneLine(name).replace(/[\\/]/g, '∕')}`, query: JSON.stringify(subject) });
}

export function subjectOf({ scheme, query }: Uri): Subject | undefined {
  return [PREVIEW_SCHEME, OWNERSHIP_SCHEME].includes(scheme) ? (JSON.parse(query) as Subject) : undefined;
}
