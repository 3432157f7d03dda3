import type { Json } from '../json';
import { remembering } from '../remembering';

const HOST_LABEL = '[a-zA-Z\\d](?:[a-zA-Z\\d-]*[a-zA-Z\\d])?';
const REGISTRY = new RegExp(`^(?:${HOST_LABEL}(?:\\.${HOST_LABEL})*|\\[[a-fA-F\\d:]+\\])(?::\\d+)?$`);
const PATH_SEGMENT = /^[a-z\d]+(?:(?:[._]|__|-+)[a-z\d]+)*$/;
const DIGEST = /^(?:sha256:[a-f\d]{64}|sha384:[a-f\d]{96}|sha512:[a-f\d]{128})$/;
/** This is taken for an image's ID, which is no name. */
const IMAGE_ID = /^[a-f\d]{64}$/;
const LONGEST_PATH = 255;

/** The default pull policy. It is `Always` for the tag `latest`, which a name that cannot be parsed does not have. */
export function pullPolicy(image: Json | undefined): string {
  return typeof image === 'string' && meansLatest(image) ? 'Always' : 'IfNotPresent';
}

const meansLatest = remembering((image): boolean => {
  const [tagged = '', digest, ...more] = image.split('@');
  const name = tagged.replace(/:latest$/, '');
  if (digest !== undefined && (name === tagged || more.length > 0 || !DIGEST.test(digest))) return false;
  return !IMAGE_ID.test(image) && isRepository(name);
});

/** Whether this is an image's name without a tag. */
function isRepository(name: string): boolean {
  const [first = '', ...rest] = name.split('/');
  const hasRegistry = rest.length > 0 && /[.:A-Z]|^localhost$/.test(first) && REGISTRY.test(first);
  const segments = hasRegistry ? rest : [first, ...rest];
  const isOnDockerHub = !hasRegistry || /^(index\.)?docker\.io$/.test(first);
  const path = isOnDockerHub && segments.length === 1 ? ['library', ...segments] : segments;
  return path.join('/').length <= LONGEST_PATH && path.every((segment) => PATH_SEGMENT.test(segment));
}
