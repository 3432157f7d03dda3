import { once } from './maps';

const MOST_REMEMBERED = 2000;

/** Keeps a function's answers by text. An editor meets new texts for as long as it runs, so the store has a limit. */
export function remembering<T>(compute: (text: string) => T): (text: string) => T {
  const answers = new Map<string, T>();
  return (text) => {
    if (!answers.has(text)) {
      if (answers.size >= MOST_REMEMBERED) answers.clear();
      answers.set(text, compute(text));
    }
    return answers.get(text) as T;
  };
}

/** Keeps a function's answer for an object for as long as the object lives. */
export function rememberingFor<K extends object, T>(compute: (key: K) => T): (key: K) => T {
  const answers = new WeakMap<K, T>();
  return (key) => once(answers, key, () => compute(key));
}
