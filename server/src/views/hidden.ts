// The last step of every report: all its text loses what is secret, whichever key it stands under.
import { once } from '../engine/maps';
import { SHORTEST_TELLTALE } from '../engine/secret';
import type { ObjectSecrets } from '../secrets/object-secrets';
import type { Secrecy } from '../secrets/secrecy';
import { SecretTexts } from '../secrets/texts';
import { isCommonplace } from '../secrets/values';
import type { Connect } from '../units/scene';
import type { Plan } from '../units/unit';
import { ObjectView } from './object';
import type { FindingReport, FixReport, Report } from './report';

/** How to hide what is secret in a sentence, and in a name or in data whose values have been hidden by their places. */
type Hiding = Pick<ObjectSecrets, 'text' | 'name'>;

/** These have fixed words, times and the paths of files, which programs rely on. */
const KEPT =
  /^(apiVersion|kind|code|severity|outcome|type|reason|tool|status|operation|time|recordedAt|commit|id|file|folder|sources|renderedFrom)$/;
const NAMES = /^(name|namespace|context|key|label|manager|subject|summary|result|live|predicted|lines|script)$/;
/** What a view is made from. It holds every value in clear. */
const INTERNAL = ['planned', 'secrets', 'history', 'places', 'owners', 'constructor'];

/**
 * The report as it may leave the facade. `plans` are all that the run has made, on both sides of a review.
 * What the report works out on demand, such as a preview or a fix, is hidden when it is asked for.
 */
export async function withoutSecrets<T extends Report>(
  report: T,
  plans: readonly Plan[],
  secrecy: Secrecy,
  connect: Connect,
): Promise<T> {
  const views = [...report.objects, ...(report.review?.others ?? [])].filter((object) => object instanceof ObjectView);
  const items = views.map(({ planned }) => planned);
  await secrecy.study(new Set([...plans, ...items.map(({ plan }) => plan)]), items, connect);
  for (const view of views) view.secrets = secrecy.about(view.planned);
  let ofObjects: SecretTexts | undefined;
  const hiding: Hiding = {
    name: (text) => secrecy.hide(text),
    text: (text) => secrecy.hide((ofObjects ??= hiddenInChanges(views)).hide(text)),
  };
  return new Copier(secrecy).copy(report, hiding) as T;
}

/** A sentence about the whole run can quote a value of any object that changes. */
function hiddenInChanges(views: readonly ObjectView[]): SecretTexts {
  const texts = new SecretTexts();
  for (const { outcome, secrets } of views) {
    for (const text of outcome === 'unchanged' ? [] : secrets.hiddenTexts) {
      if (text.length >= SHORTEST_TELLTALE) texts.add(text, isCommonplace(text) ? 'word' : 'anywhere');
    }
  }
  return texts;
}

class Copier {
  /** An object can stand in a report twice, and must stay one object. */
  private readonly copies = new Map<ObjectView, object>();

  constructor(private readonly secrecy: Secrecy) {}

  copy(value: unknown, hiding: Hiding): unknown {
    if (typeof value === 'string') return hiding.text(value);
    if (typeof value === 'function') return (...given: unknown[]) => this.copy((value as Callable)(...given), hiding);
    if (typeof value !== 'object' || value === null || value instanceof Date) return value;
    if (value instanceof Promise) return value.then((answer) => this.copy(answer, hiding));
    if (value instanceof ObjectView) return this.object(value);
    if (Array.isArray(value)) return value.map((item) => this.copy(item, hiding));
    if (value instanceof Map) return new Map(this.copy([...value], hiding) as [unknown, unknown][]);
    if (value instanceof Set) return new Set(this.copy([...value], hiding) as unknown[]);
    return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, this.member(key, child, hiding)]));
  }

  private member(key: string, value: unknown, hiding: Hiding): unknown {
    if (KEPT.test(key) && (typeof value === 'string' || key === 'sources')) return value;
    const name = (text: string): string => hiding.name(text);
    return this.copy(value, NAMES.test(key) ? { name, text: name } : hiding);
  }

  private object(view: ObjectView): object {
    if (view.secrets.isPlain) return view;
    // As on a view itself, the step is there for whoever has the class, and is no part of the report.
    const start = (): object => Object.defineProperty({}, 'planned', { value: view.planned });
    return once(this.copies, view, () => lazily(start(), publicKeysOf(view), (key) => this.memberOf(view, key)));
  }

  private memberOf(view: ObjectView, key: string): unknown {
    const { secrets } = view;
    if (key === 'findings') return view.findings.map((finding) => this.finding(finding, secrets));
    const value: unknown = Reflect.get(view, key);
    if (typeof value === 'function') return this.member(key, value.bind(view), secrets);
    // Most objects of a large run are quiet, and what is said of those quotes none of their values.
    const isQuiet = view.outcome === 'unchanged' && view.findings.length === 0;
    const name = (text: string): string => this.secrecy.hide(text);
    return this.member(key, value, isQuiet ? { name, text: name } : secrets);
  }

  private finding({ fixes, live, predicted, ...rest }: FindingReport, secrets: ObjectSecrets): FindingReport {
    const { segments } = rest;
    const text = (sentence: string): string => secrets.text(sentence, segments);
    const hiding: Hiding = { text, name: (each) => secrets.name(each) };
    // A command or an edit with `***` in it would write that, so such a fix is not offered.
    const isOpen = ({ command = '', edits }: FixReport): boolean =>
      [command, ...edits.map(({ newText }) => newText)].every((each) => text(each) === each);
    return {
      ...(this.copy(rest, secrets) as typeof rest),
      message: text(rest.message),
      live: live === undefined ? live : secrets.value(live, segments),
      predicted: predicted === undefined ? predicted : secrets.value(predicted, segments),
      fixes: async (budget) => this.copy((await fixes(budget)).filter(isOpen), hiding) as FixReport[],
    };
  }
}

type Callable = (...given: unknown[]) => unknown;

let publicKeys: ReadonlySet<string> | undefined;

/** All views have the same. */
function publicKeysOf(view: ObjectView): ReadonlySet<string> {
  publicKeys ??= new Set(
    [...Object.keys(view), ...Object.getOwnPropertyNames(ObjectView.prototype)].filter(
      (key) => !INTERNAL.includes(key),
    ),
  );
  return publicKeys;
}

/**
 * The target with these keys, each of which gets its value when it is first looked at. An editor gets a report on each
 * keystroke, and reads little of most objects.
 */
function lazily(target: object, keys: ReadonlySet<string>, make: (key: string) => unknown): object {
  const filled = (key: string | symbol): object => {
    if (typeof key === 'string' && keys.has(key) && !Object.hasOwn(target, key)) Reflect.set(target, key, make(key));
    return target;
  };
  return new Proxy(target, {
    get: (_, key): unknown => Reflect.get(filled(key), key),
    getOwnPropertyDescriptor: (_, key) => Reflect.getOwnPropertyDescriptor(filled(key), key),
    has: (_, key) => key in filled(key),
    ownKeys: () => [...new Set([...keys, ...Reflect.ownKeys(target)])],
  });
}
