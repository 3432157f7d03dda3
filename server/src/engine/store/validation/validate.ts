import { equal } from '../../json';
import type { KubeObject } from '../../object';
import { pathKey, valueAt } from '../../path';
import { schemaOf } from '../../schema';
import type { Problem, Ruling, Target } from '../../write';
import { Place } from '../place';
import { builtInProblems, problemsByRules } from './built-in';
import { customRuling } from './custom';
import { immutableProblems } from './immutable';

/** Why the server would refuse to store an object. No problem is no promise: much of its validation is not known here. */
export function validate(object: KubeObject, target: Target): Ruling {
  const { kind } = target;
  const root = new Place(schemaOf(kind), object);
  const problems = withoutTolerated(problemsByType(object, target), object, target);
  if (kind.builtIn) return { problems: distinct([...immutableProblems(root, target), ...problems]) };
  const custom = customRuling(root, target);
  return { ...custom, problems: distinct([...problems, ...(custom.problems ?? [])]) };
}

function problemsByType(object: KubeObject, { kind, live }: Target): Problem[] {
  const occasion = { server: kind.server, live };
  const root = new Place(schemaOf(kind), object);
  const ofKind = kind.builtIn
    ? builtInProblems(root, occasion)
    : problemsByRules('any custom resource', root, occasion);
  return [...problemsByRules('any object', root, occasion), ...ofKind];
}

/** Two rules that fault one value would say the same thing twice. */
function distinct(problems: Problem[]): Problem[] {
  return [...new Map(problems.map((problem) => [`${problem.cause} ${pathKey(problem.path)}`, problem])).values()];
}

/** The server has accepted the live object. Where that breaks a rule in the same way, the server is more lenient. */
function withoutTolerated(problems: Problem[], object: KubeObject, target: Target): Problem[] {
  const { live } = target;
  if (!live || !problems.length) return problems;
  const keyOf = ({ path, detail }: Problem): string => `${detail} ${pathKey(path)}`;
  const tolerated = new Set(problemsByType(live, target).map(keyOf));
  return problems.filter(
    (problem) => !tolerated.has(keyOf(problem)) || !equal(valueAt(object, problem.path), valueAt(live, problem.path)),
  );
}
