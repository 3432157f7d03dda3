import { annotation } from '../../engine/object';
import type { Tool } from '../../units/tool';
import { wasWrittenBy } from '../send/marks';
import { chooseHelm } from './choose';
import { CHARTS } from './finder';
import { HELM_MANAGER, RELEASE_NAME } from './send/upgrade';

export const HELM: Tool = {
  name: 'helm',
  hasMarked: (live) => annotation(live, RELEASE_NAME) !== undefined || wasWrittenBy(live, [HELM_MANAGER]),
  choose: chooseHelm,
  finders: [CHARTS],
};
