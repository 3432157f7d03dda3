import { createReadStream } from 'node:fs';
import { decodeText, InputError, readInput, type PatchRequest } from '../../analysis/index';
import type { Session } from '../session';
import { type CheckFlags, printReport } from './check';

export interface PreviewFlags extends CheckFlags {
  patch?: string;
  patchFile?: string;
  type?: PatchRequest['type'];
  subresource?: 'scale';
}

/** `target` is `KIND/NAME` for the preview of a patch. */
export async function preview(target: string | undefined, flags: PreviewFlags, session: Session): Promise<number> {
  const { lens, run } = session;
  const request = await patchRequest(target, flags);
  const report = await (request ? lens.patch(request, run) : lens.check(run));
  return printReport(report, { ...flags, preview: true }, session);
}

async function patchRequest(target: string | undefined, flags: PreviewFlags): Promise<PatchRequest | undefined> {
  const { type, subresource, patchFile } = flags;
  const patch = patchFile === undefined ? flags.patch : await readPatch(patchFile);
  if (patch !== undefined && target !== undefined) return { target, patch, type: type ?? 'strategic', subresource };
  if (patch !== undefined) throw new InputError('A patch needs the object that it is for, such as deployment/web.');
  if (target !== undefined) {
    throw new InputError(`There is no file ${target}. To preview a patch of that object, add --patch or --patch-file.`);
  }
  if (type || subresource) {
    throw new InputError('--type and --subresource describe a patch. Add KIND/NAME and --patch.');
  }
  return undefined;
}

async function readPatch(file: string): Promise<string> {
  const bytes = await readInput(createReadStream(file), file).catch((error: Error) => {
    if (error instanceof InputError) throw error;
    throw new InputError(`The patch file could not be read: ${error.message}. Check the path after --patch-file.`);
  });
  return decodeText(bytes, file);
}
