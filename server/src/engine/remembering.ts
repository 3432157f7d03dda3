import { once } from './maps';

const MOST_REMEMBERED = 2000;
const MOST_CHARACTERS = 4_000_000;

/** Keeps a function's answers by text. An editor meets new texts for as long as it runs, so the store has a limit. */
export function remembering<T>(compute: (text: string) => T): (text: string) => T {
  const answers = new Map<string, T>();
  let characters = 0;
  return (text) => {
    const known = answers.get(text);
    if (known !== undefined || answers.has(text)) return known as T;
    if (answers.size >= MOST_REMEMBERED || characters >= MOST_CHARACTERS) {
      answers.clear();
      characters = 0;
    }
    const answer = compute(text);
    characters += text.length;
    answers.set(text, answer);
    return answer;
  };
}

/** Keeps a function's answer for an object for as long as the object lives. */
export function rememberingFor<K extends object, T>(compute: (key: K) => T): (key: K) => T {
  const answers = new WeakMap<K, T>();
  return (key) => answers.get(key) ?? once(answers, key, () => compute(key));
}

/** Does the work once for all who ask. If it fails, the next to ask tries again. */
export function rememberingSuccess<T>(work: () => Promise<T>): () => Promise<T> {
  let answer: Promise<T> | undefined;
  const forget = (error: unknown): never => {
    answer = undefined;
    throw error;
  };
  return () => (answer ??= work().catch(forget));
}
