import { at, type Json, listAt, stringAt } from '../../../engine/json';
import { groupOf, identityOf, type KubeObject } from '../../../engine/object';
import { parseSelector, selectsLabels } from '../../../engine/selector';
import { compiledPattern } from '../../../engine/store/validation/pattern';
import type { IgnoreRule } from '../../send/ignore-rules';

/** Undefined where the answer is not known. */
type Maybe = boolean | undefined;

/** Of a list of `ignore` rules, the paths that may hold for an object. `source` names where they are written. */
export function ignoreRulesFor(rules: Json | undefined, object: KubeObject, source: string): IgnoreRule[] {
  return listAt(rules).flatMap((rule) => {
    const selected = selects(at(rule, 'target'), object);
    const paths = selected === false ? [] : listAt(rule, 'paths').filter((text) => typeof text === 'string');
    return paths.map((text) => ({ type: 'jsonPointers', text, source, uncertain: !selected }));
  });
}

/** Whether a Kustomize `target` selects an object. Undefined if one of its patterns or selectors is malformed. */
export function selects(target: Json | undefined, object: KubeObject): Maybe {
  const { apiVersion, kind, namespace = '', name } = identityOf(object);
  const names = { group: groupOf(apiVersion), version: apiVersion.replace(/.*\//, ''), kind, namespace, name };
  const answers = [
    ...Object.entries(names).map(([key, actual]) => fitsPattern(stringAt(target, key), actual)),
    fitsSelector(stringAt(target, 'labelSelector'), at(object, 'metadata', 'labels')),
    fitsSelector(stringAt(target, 'annotationSelector'), at(object, 'metadata', 'annotations')),
  ];
  if (answers.includes(false)) return false;
  return answers.includes(undefined) ? undefined : true;
}

/** A pattern is a regular expression for the whole text. */
function fitsPattern(pattern: string | undefined, actual: string): Maybe {
  return !pattern || pattern === actual || compiledPattern(pattern)?.matches(actual);
}

function fitsSelector(selector: string | undefined, labels: Json | undefined): Maybe {
  try {
    return selectsLabels(parseSelector(selector ?? ''), labels);
  } catch {
    return undefined;
  }
}
