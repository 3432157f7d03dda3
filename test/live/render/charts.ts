import type { RenderEnvironment } from '../../../server/src/render/environment';
import { renderTemplates } from '../../../server/src/render/helm/render';
import type { ChartRequest } from '../../../server/src/render/helm/request';
import { Workspace } from '../../render/workspace';

export const chartYaml = (name: string, more = '') => `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n${more}`;
export const configMap = (data: string, name = 'settings') =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n${data}\n`;

/** A workspace with a chart in shop/. */
export class Chart extends Workspace {
  constructor(
    readonly helmPath: string,
    files: Record<string, string> = {},
  ) {
    super();
    const all = Object.entries({ 'Chart.yaml': chartYaml('shop'), ...files });
    this.write(Object.fromEntries(all.map(([name, text]) => [`shop/${name}`, text])));
  }

  render(request: Partial<ChartRequest> = {}, environment: Partial<RenderEnvironment> = {}) {
    const usual = { chart: this.path('shop'), release: 'web', namespace: 'prod', values: [], isUpgrade: true };
    return renderTemplates({ ...usual, ...request }, this.environment({ helmPath: this.helmPath, ...environment }));
  }
}
