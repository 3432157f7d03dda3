// Text from a cluster or a file is data. It must not drive a terminal, or the runner of a pipeline.

/** Control characters, line separators, and the marks that reorder text on the screen. */
const ACTIVE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
const NAMED: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Spells out each character that would act instead of showing. */
export function visible(text: string): string {
  return text.replace(ACTIVE, (character) => NAMED[character] ?? unicodeEscape(character));
}

/** For prose, where a line break means no more than a space. */
export function oneLine(text: string): string {
  return visible(text.trim().replace(/\r?\n\s*/g, ' '));
}

/** Pipeline runners obey `::command` at the start of a log line, and `##[command]` or `##vso[command]` anywhere. */
export function inert(line: string): string {
  return line.replace(/^(\s*)::/, '$1\\::').replace(/##(vso)?\[/gi, '##$1\\[');
}

/** The same guards for JSON text, with no change to what it means. */
export function inertJson(json: string): string {
  return json.replace(/[\u007f-\u009f\p{Zl}\p{Zp}\p{Bidi_Control}]|#(?=#(?:vso)?\[)/giu, unicodeEscape);
}
