/** The shells that quote differently. `pwsh` is PowerShell 7, and `powershell` the version 5.1 that comes with Windows. */
export type Shell = 'posix' | 'fish' | 'pwsh' | 'powershell' | 'cmd';

/** PowerShell takes typographic quotes for quotes too. */
const POWERSHELL_QUOTE = /['\u2018-\u201b]/g;
const PLAIN_POSIX = /^[\w@%+:,./-][\w@%+=:,./-]*$/;
const PLAIN_POWERSHELL = /^(?:-[a-zA-Z]?|(?:--|\/|[a-zA-Z])[\w=:./\\-]*)$/;
const PLAIN_CMD = /^[\w@+=:,./\\-]+$/;
const CMD_OPERATOR = /[&|<>^%!()]/;

const QUOTING: Record<Shell, (word: string) => string> = {
  posix: (word) => (PLAIN_POSIX.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`),
  fish: (word) => (PLAIN_POSIX.test(word) ? word : `'${word.replace(/['\\]/g, '\\$&')}'`),
  pwsh: forPowerShell,
  powershell: (word) => forPowerShell(asWindowsPowerShellPasses(word)),
  cmd: forCmd,
};

/** Words as text that this shell hands to the program unchanged. */
export function shellText(words: readonly string[], shell: Shell = 'posix'): string {
  return words.map(QUOTING[shell]).join(' ');
}

/** The shell that the user would paste a command into: the one at this path, or else the one that `env` tells of. */
export function shellOf(path: string | undefined, env: Record<string, string | undefined>, platform: string): Shell {
  const name = /([^/\\]+?)(?:-preview)?(?:\.exe)?$/i.exec(path || env.SHELL || '')?.[1]?.toLowerCase();
  if (name) return (['fish', 'pwsh', 'powershell', 'cmd'] as const).find((shell) => shell === name) ?? 'posix';
  if (platform !== 'win32') return 'posix';
  // PowerShell 7 adds its own folder of modules, and only cmd.exe sets PROMPT.
  if (/\\PowerShell\\7/i.test(env.PSModulePath ?? '')) return 'pwsh';
  return env.PROMPT ? 'cmd' : 'powershell';
}

function forPowerShell(word: string): string {
  return PLAIN_POWERSHELL.test(word) ? word : `'${word.replace(POWERSHELL_QUOTE, '$&$&')}'`;
}

/**
 * Version 5.1 puts a word on the program's command line as it is, in double quotes if it sees a space outside any.
 * It miscounts escaped quotes, so the spaces in JSON, which has them only in strings, are written as escapes.
 */
function asWindowsPowerShellPasses(word: string): string {
  const isJson = /^(?:[\w./-]+=)?[[{].*"/s.test(word);
  const text = isJson
    ? word.replace(/\s/g, (space) => `\\u${space.charCodeAt(0).toString(16).padStart(4, '0')}`)
    : word;
  if (text === '') return '""';
  return /\s/.test(text) ? forProgram(text).slice(1, -1) : text.replace(/(\\*)"/g, '$1$1\\"');
}

/** cmd.exe does not know that `\"` is no quote, so an operator is safe only with all quotes escaped too. */
function forCmd(word: string): string {
  if (PLAIN_CMD.test(word)) return word;
  const quoted = forProgram(word.replace(/[\r\n]/g, ' '));
  const isSafe = !CMD_OPERATOR.test(word) && word.split('"').length % 2 === 1;
  return isSafe ? quoted : quoted.replace(/["&|<>^%!()]/g, '^$&');
}

/** One word on the command line of a Windows program, where backslashes count only before a quote. */
function forProgram(word: string): string {
  return `"${word.replace(/\\+(?="|$)/g, '$&$&').replaceAll('"', '\\"')}"`;
}
