/** The text of one document, with its `---` line. The pieces of a file add up to the file. */
export interface Piece {
  text: string;
  json: boolean;
}

/** Cuts a file as kubectl does, before any YAML is parsed: a stream of JSON objects, or else at `---` lines. */
export function split(text: string): Piece[] {
  const startsAsJson = /^\s*\{/.test(text);
  const stream = startsAsJson ? jsonStream(text) : undefined;
  if (stream) return stream.map((each) => ({ text: each, json: true }));
  const pieces: Piece[] = [];
  for (let start = 0, end; start < text.length; start = end) {
    end = text.indexOf('\n---', start) + 1 || text.length;
    const piece = text.slice(start, end);
    pieces.push({ text: piece, json: startsAsJson && start === 0 && isJson(piece) });
  }
  return pieces;
}

function jsonStream(text: string): string[] | undefined {
  if (isJson(text)) return [text];
  const objects: string[] = [];
  let [start, depth, inString] = [0, 0, false];
  for (let i = 0; i < text.length; i++) {
    const character = text[i];
    if (character === '"') inString = !inString;
    else if (inString) i += character === '\\' ? 1 : 0;
    else if (character === '{') depth++;
    else if (character === '}' && --depth === 0) objects.push(text.slice(start, (start = i + 1)));
  }
  objects.push((objects.pop() ?? '') + text.slice(start));
  return objects.every(isJson) ? objects : undefined;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text.trimStart());
    return true;
  } catch {
    return false;
  }
}
