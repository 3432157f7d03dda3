// Names from a cluster or a file are data. Each part of VS Code finds markup in its own way.

/** One line, with no control or direction characters. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu, ' ');
}

/** The status bar and pickers read `$(name)` as an icon. A zero-width space keeps it text. */
export function inLabel(text: string): string {
  return oneLine(text).replaceAll('$(', '$\u200b(');
}

/** A notification reads `[text](command:…)` as a link that runs a command. */
export function inNotification(text: string): string {
  return withoutCodeMarks(text).replaceAll('](', '] (');
}

/** The server marks code with backticks, which only Markdown shows well. */
export function withoutCodeMarks(text: string): string {
  return oneLine(text).replaceAll('`', '');
}

export function shortened(text: string, width: number): string {
  const characters = [...text];
  return characters.length > width ? `${characters.slice(0, width - 1).join('')}…` : text;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

const UNITS: [Intl.RelativeTimeFormatUnit, seconds: number][] = [
  ['year', 365 * 86_400],
  ['month', 30 * 86_400],
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
];

export function ago(time: string, now: number): string {
  const seconds = (now - Date.parse(time)) / 1000;
  const unit = UNITS.find(([, length]) => seconds >= length);
  return unit ? new Intl.RelativeTimeFormat('en').format(-Math.floor(seconds / unit[1]), unit[0]) : 'just now';
}
