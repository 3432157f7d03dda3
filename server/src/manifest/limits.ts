/** Far above real use: the API server itself takes at most 3 MB for one object. */
export const LIMITS = {
  fileMegabytes: 64,
  depth: 200,
  /** Values that aliases may add to one document. */
  aliasedValues: 500_000,
  /** In one document that needs the full parser, which keeps about 400 bytes for each. */
  tokens: 2_000_000,
};

export const MAX_FILE_SIZE = LIMITS.fileMegabytes * 1024 * 1024;
export const TOO_LARGE = `is larger than the limit of ${LIMITS.fileMegabytes} MB. Split it into smaller files.`;
export const TOO_DEEP = `This is nested more than ${LIMITS.depth} levels deep, which is the limit. Flatten it.`;
