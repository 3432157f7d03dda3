import { TextDocument } from 'vscode-languageserver-textdocument';
import type { Location, TextEdit } from '../../server/src/manifest/manifest';
import { readYaml } from '../../server/src/manifest/yaml-document';

const open = (text: string) => TextDocument.create('f', 'yaml', 1, text);

/** Applies edits as an editor does. */
export const edited = (text: string, edits: TextEdit[]) => TextDocument.applyEdits(open(text), edits);
export const textAt = (text: string, { range }: Location) => open(text).getText(range);
export const documentOf = (text: string) => readYaml(text, 'f').documents[0]!;
