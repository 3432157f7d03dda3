import { join } from 'node:path';
import { type ChartRequest, folderOf } from './request';

/** Stands in `--api-versions` before the cluster's own, and so after those that Helm was compiled with. */
const START = 'applylens/start';
/** Helm runs the template with the longest path first. */
const FIRST_TEMPLATE = join('templates', ...'z'.repeat(24), 'capabilities.yaml');
const PRINTS_VERSION = /(\{\{-?\s*[$\w.]*\.Capabilities\.KubeVersion)(?=\s*-?\}\})/g;

/** The flags of `helm template` that describe the cluster. */
export function capabilityWords(request: ChartRequest, createdApis: readonly string[]): string[] {
  const { kubeVersion, apiVersions = [], discovered } = request;
  const versions = discovered ? [START, ...new Set([...apiVersions, ...createdApis])] : apiVersions;
  return [
    ...(kubeVersion ? [`--kube-version=${kubeVersion}`] : []),
    ...(versions.length > 0 ? [`--api-versions=${versions.join(',')}`] : []),
  ];
}

/**
 * `helm template` adds its own API versions to the given ones and tidies the Kubernetes version, and no flag stops
 * that. A real upgrade does neither. So the copy gets a template that prints nothing and runs first, and replaces
 * `.Capabilities` for the chart and its subcharts. Gives the files to write.
 */
export function withRealCapabilities(
  request: ChartRequest,
  files: readonly string[],
  read: (file: string) => string,
): Map<string, string> {
  const changes = new Map<string, string>();
  if (!request.discovered) return changes;
  changes.set(join(folderOf(request), FIRST_TEMPLATE), firstTemplate(request.discovered));
  // The replacement is a map, which cannot print itself as a version.
  for (const file of files.filter((path) => /[\\/]templates[\\/]/.test(path))) {
    const text = read(file);
    const spelledOut = text.replace(PRINTS_VERSION, '$1.Version');
    if (spelledOut !== text) changes.set(file, spelledOut);
  }
  return changes;
}

function firstTemplate({ gitVersion, minor }: NonNullable<ChartRequest['discovered']>): string {
  const [version, minorText] = [gitVersion, minor].map((text) => JSON.stringify(text));
  // `slice` keeps the type of the list, and with it the method `Has`.
  return `
{{- define "applylens.capabilities" }}
  {{- $_ := set .chart "Capabilities" .capabilities }}
  {{- range .chart.Subcharts }}{{ template "applylens.capabilities" dict "chart" . "capabilities" $.capabilities }}{{ end }}
{{- end }}
{{- $version := ${version} }}
{{- if and .Chart.KubeVersion (not (semverCompare (.Chart.KubeVersion | default "*") $version)) }}
  {{- fail (printf "chart requires kubeVersion: %s which is incompatible with Kubernetes %s" .Chart.KubeVersion $version) }}
{{- end }}
{{- $served := .Capabilities.APIVersions }}
{{- range $i, $name := $served }}{{ if eq $name "${START}" }}{{ $served = slice $served (add1 $i) }}{{ end }}{{ end }}
{{- $kube := dict "Version" $version "GitVersion" $version "String" $version "Major" .Capabilities.KubeVersion.Major "Minor" ${minorText} }}
{{- $capabilities := dict "APIVersions" $served "KubeVersion" $kube "HelmVersion" .Capabilities.HelmVersion }}
{{- template "applylens.capabilities" dict "chart" . "capabilities" $capabilities }}
`;
}
