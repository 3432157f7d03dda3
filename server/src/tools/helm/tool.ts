import { basename } from 'node:path';
import { annotation } from '../../engine/object';
import { mergeOptions } from '../../options/options';
import { chartOf } from '../../render/helm/chart';
import type { Finder, Tool } from '../../units/tool';
import { wasWrittenBy } from '../send/marks';
import { chooseHelm } from './choose';
import { HELM_MANAGER, RELEASE_NAME } from './send/upgrade';
import { chartFile, chartUnit } from './unit';

const CHARTS: Finder = {
  async named(given, { workspace }) {
    if (!given.chart) return undefined;
    return [chartUnit(given.chart, { given, fallback: await workspace.fallback(chartFile(given.chart)) }, workspace)];
  },

  async said(claim, { workspace }) {
    const { chart } = claim.said;
    return chart ? [chartUnit(chart, await claim.flagsWith(claim.file, chartFile(chart)), workspace)] : undefined;
  },

  async around(claim, { workspace }) {
    const { file, isManifest, chosen, given, said } = claim;
    if (isManifest && (chosen === 'named' || mergeOptions([given, said]).applier === 'kubectl')) return undefined;
    const chart = await chartOf(file, workspace.environment);
    if (!chart || (chart.role === 'other' && basename(file) !== 'Chart.yaml')) return undefined;
    const flags = await claim.flagsWith(file, chartFile(chart.dir));
    const isExtraValues =
      chart.role === 'values' && basename(file) !== 'values.yaml' && !flags.fallback.values?.includes(file);
    // Found in a folder, such a file is most likely for another release.
    const values = isExtraValues && chosen !== 'found' ? [file] : flags.fallback.values;
    return [chartUnit(chart.dir, { ...flags, fallback: { ...flags.fallback, values } }, workspace)];
  },
};

export const HELM: Tool = {
  name: 'helm',
  hasMarked: (live) => annotation(live, RELEASE_NAME) !== undefined || wasWrittenBy(live, [HELM_MANAGER]),
  choose: chooseHelm,
  finders: [CHARTS],
};
