// CEL's comprehensions, such as `list.all(item, …)`, with one variable or two.
import type { Place } from '../store/place';
import { fail, Failure, spend, Unknowable } from './limits';
import { BuiltMap, List, Mapping, order, type Traced, typeOf, type Value } from './values';

/** What the variables hold in one round: an item or a key, or else an index or a key and then its value. */
type Turn = [Traced, ...Traced[]];
type Body = (turn: Turn) => Traced;
/** A loop that takes a filter is given only the turns that pass it, and `body` is its last argument. */
type Gather = (turns: Turn[], body: Body, range: Traced) => Traced;

export interface Loop {
  variables: 1 | 2;
  run: (range: Traced, bodies: Body[]) => Traced;
}

/** An error takes about as long as this many steps. */
const STEPS_FOR_ERROR = 50;

/**
 * `||` and `exists` where `decisive` is true, and `&&` and `all` where it is false. One decisive part settles the
 * result, even if others fail or cannot be known.
 */
export function decide<Part>(
  decisive: boolean,
  parts: readonly Part[],
  judge: (part: Part) => Traced,
  choose: (earlier: Place | undefined, later: Place | undefined) => Place | undefined,
): Traced {
  let from: Place | undefined;
  let obstacle: Error | undefined;
  for (const part of parts) {
    try {
      const result = judge(part);
      if (isTrue(result) === decisive) return result;
      from = choose(from, result.from);
    } catch (error) {
      if (!(error instanceof Failure || error instanceof Unknowable)) throw error;
      spend(STEPS_FOR_ERROR);
      if (!obstacle || error instanceof Unknowable) obstacle = error;
    }
  }
  if (obstacle) throw obstacle;
  return { value: !decisive, from };
}

function isTrue({ value }: Traced): boolean {
  return typeof value === 'boolean' ? value : fail(`a condition must be a bool, not ${typeOf(value)}`);
}

function quantifier(decisive: boolean): Gather {
  return (turns, body, range) => {
    const result = decide(decisive, turns, body, (earlier, later) => earlier ?? later);
    // Where no item decides, the list as a whole does. A list of constants is no field, so what it was held against is.
    const isAboutList = result.value !== decisive && turns.length !== 1;
    return { value: result.value, from: isAboutList ? (range.from ?? result.from) : (result.from ?? range.from) };
  };
}

const existsOne: Gather = (turns, body, range) => {
  const matches = turns.map(body).filter(isTrue);
  return { value: matches.length === 1, from: matches[1]?.from ?? range.from };
};

const filter: Gather = (turns, body, range) => {
  const kept = turns.map((turn) => ({ item: turn[0], verdict: body(turn) })).filter(({ verdict }) => isTrue(verdict));
  spend(10 * kept.length);
  return { value: new List(kept.map(({ item }) => item)), from: kept[0]?.verdict.from ?? range.from };
};

const toList: Gather = (turns, body, { from }) => {
  spend(10 * turns.length);
  return { value: new List(turns.map(body)), from };
};

const toMap: Gather = (turns, body, { from }) => ({
  value: new BuiltMap(turns.map((turn) => [turn[0].value, body(turn)])),
  from,
});

const toEntries: Gather = (turns, body, { from }) => {
  const entries = turns.flatMap((turn) => entriesIn(body(turn).value));
  const value = new BuiltMap(entries);
  return value.keys().length < entries.length ? fail('a key occurs twice') : { value, from };
};

const sortBy: Gather = (turns, body, { from }) => {
  spend(turns.length * Math.log2(turns.length + 1));
  const keyed = turns.map((turn) => ({ item: turn[0], key: body(turn).value }));
  return { value: new List(keyed.sort((a, b) => order(a.key, b.key)).map(({ item }) => item)), from };
};

/** By name and number of arguments. */
const LOOPS = new Map<string, Loop>(
  Object.entries({
    'all/2': loop(1, quantifier(false)),
    'all/3': loop(2, quantifier(false)),
    'exists/2': loop(1, quantifier(true)),
    'exists/3': loop(2, quantifier(true)),
    'exists_one/2': loop(1, existsOne),
    'exists_one/3': loop(2, existsOne),
    'existsOne/2': loop(1, existsOne),
    'existsOne/3': loop(2, existsOne),
    'filter/2': loop(1, filter),
    'map/2': loop(1, toList),
    'map/3': loop(1, toList),
    'sortBy/2': loop(1, sortBy),
    'transformList/3': loop(2, toList),
    'transformList/4': loop(2, toList),
    'transformMap/3': loop(2, toMap),
    'transformMap/4': loop(2, toMap),
    'transformMapEntry/3': loop(2, toEntries),
    'transformMapEntry/4': loop(2, toEntries),
  }),
);

export function loopNamed(name: string, argumentCount: number): Loop | undefined {
  return argumentCount < 2 ? undefined : LOOPS.get(`${name}/${argumentCount}`);
}

function loop(variables: 1 | 2, gather: Gather): Loop {
  const run: Loop['run'] = (range, bodies) => {
    const [first, second] = bodies as [Body, Body?];
    const turns = turnsOf(range, variables);
    spend(3 * turns.length);
    return gather(second ? turns.filter((turn) => isTrue(first(turn))) : turns, second ?? first, range);
  };
  return { variables, run };
}

function turnsOf({ value: range }: Traced, variables: 1 | 2): Turn[] {
  if (range instanceof List) {
    return range.items.map((item, i) => (variables === 1 ? [item] : [{ value: BigInt(i) }, item]));
  }
  if (!(range instanceof Mapping)) fail(`a loop needs a list or a map, not ${typeOf(range)}`);
  const traced = (key: Value): Traced => ({ value: key, from: range.placeOf(key) });
  return variables === 1
    ? range.keys().map((key) => [traced(key)])
    : entriesIn(range).map(([key, entry]) => [traced(key), entry]);
}

function entriesIn(map: Value): [Value, Traced][] {
  if (!(map instanceof Mapping)) fail(`a map is needed, not ${typeOf(map)}`);
  return map.keys().map((key) => [key, map.get(key) ?? { value: null }]);
}
