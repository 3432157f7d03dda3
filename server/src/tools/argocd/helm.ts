import { isAbsolute, join, relative, sep } from 'node:path';
import { at, isEmpty, isObject, type JsonObject, listAt, objectAt, type Pointer, stringAt } from '../../engine/json';
import { identityOf } from '../../engine/object';
import { Undecided } from '../../findings/not-checked';
import { FileManifest } from '../../manifest/file-manifest';
import { InputError } from '../../manifest/input-error';
import type { Location } from '../../manifest/manifest';
import { blockDocuments, readYaml } from '../../manifest/yaml-document';
import type { ChartRequest, SetLayer, ValuesLayer } from '../../render/helm/request';
import { requireInside } from '../../tree/boundary';
import { remoteChart } from '../helm/remote';
import { capabilitiesOf, packedFolder, renderChart } from '../helm/render';
import { targetOf } from '../../units/destination';
import type { Definition } from '../../units/unit';
import { setOwning } from './definition';
import { type Files, filesMatching } from './files';
import type { Folder, SourceJob, Yield } from './render';
import type { ArgoSource, Whereabouts } from './sources';

/** Argo CD runs `helm template`: there is no release, it is never an upgrade, and `lookup` finds nothing. */
export async function renderHelmSource(job: SourceJob, folder?: Folder): Promise<Yield> {
  const { app, source, scene } = job;
  const { options, definition } = app;
  const { object } = definition;
  const helm = at(source.spec, 'helm');
  const [values, cluster] = await Promise.all([
    valuesOf(job, folder),
    capabilitiesOf(targetOf(app.repository), 'template'),
  ]);
  const inputs = values.flatMap((layer) => (layer.type === 'file' && isAbsolute(layer.file) ? [layer.file] : []));
  source.files.push(...inputs);
  const { chart, notes } = folder
    ? { chart: await chartIn(folder, job), notes: [] }
    : await remoteChart(addressOf(job), options, scene);
  const apiVersions = listAt(helm, 'apiVersions').filter((each) => typeof each === 'string');
  const request: ChartRequest = {
    chart,
    release: stringAt(helm, 'releaseName') || identityOf(object).name,
    namespace: stringAt(helm, 'namespace') || stringAt(object, 'spec', 'destination', 'namespace') || 'default',
    values,
    // The objects of a chart in the checkout have lines of their own, so finding the source's is not worth a render.
    home: (typeof chart === 'string' && templateLineOf(definition)) || (await job.home()),
    isUpgrade: false,
    isOffline: true,
    kubeVersion: stringAt(helm, 'kubeVersion') || cluster.kubeVersion,
    apiVersions: apiVersions.length > 0 ? apiVersions : cluster.apiVersions,
    skipsSchema: at(helm, 'skipSchemaValidation') === true,
  };
  const rendering = await renderChart(request, options, scene);
  const definitions = at(helm, 'skipCrds') === true ? [] : await rendering.definitions();
  return {
    ...rendering,
    manifests: [...definitions, ...rendering.manifests, ...rendering.hooks],
    inputs: [...(folder ? [join(folder.dir, 'values.yaml'), join(folder.dir, 'Chart.yaml')] : []), ...inputs],
    notes: [...notes, ...rendering.notes],
  };
}

/** A download is not in the workspace, so a chart in it is handed over whole. */
async function chartIn({ dir, root, tree, view }: Folder, { scene }: SourceJob): Promise<ChartRequest['chart']> {
  return view ? (await packedFolder(dir, { ...scene.environment, tree, root })).chart : dir;
}

/** A repository with no scheme is an OCI registry. */
function addressOf({ source: { spec } }: SourceJob): { url: string; name: string; version?: string } {
  const url = stringAt(spec, 'repoURL') ?? '';
  const version = stringAt(spec, 'targetRevision') || undefined;
  return { url: url.includes('://') ? url : `oci://${url}`, name: stringAt(spec, 'chart') ?? '', version };
}

/** The weakest first: value files in their order, inline values, parameters, and files as parameters. */
export async function valuesOf(job: SourceJob, folder: Folder | undefined): Promise<ValuesLayer[]> {
  const { source } = job;
  const helm = at(source.spec, 'helm');
  const parameters = listAt(helm, 'parameters').map((parameter, i): SetLayer => {
    const value = source.expand(stringAt(parameter, 'value') ?? '');
    // A comma would start another assignment, but for those of a list in braces.
    const escaped = /^\{.*\}$/s.test(value) ? value : value.replace(/(?<!\\),/g, '\\,');
    // The Image Updater writes this key in lower case, and Argo CD reads either.
    const isString = (at(parameter, 'forceString') ?? at(parameter, 'forcestring')) === true;
    return {
      type: isString ? 'set-string' : 'set',
      text: `${stringAt(parameter, 'name')}=${escaped}`,
      origin: originAt(source.whereIs('helm', 'parameters', i, 'value')),
    };
  });
  const files = listAt(helm, 'fileParameters').map(async (parameter, i): Promise<SetLayer> => {
    const { base, way } = await resolved(stringAt(parameter, 'path') ?? '', job, folder);
    const [name, file] = [stringAt(parameter, 'name'), join(base?.root ?? '', way)];
    const origin = originAt(source.whereIs('helm', 'fileParameters', i, 'path'));
    if (base?.view) return { type: 'set-literal', text: `${name}=${await base.tree.read(file)}`, origin };
    return { type: 'set-file', text: `${name}=${file}`, origin };
  });
  return [
    ...(await valueFilesOf(job, folder)),
    ...(await inlineValuesOf(job)),
    ...parameters,
    ...(await Promise.all(files)),
  ];
}

async function valueFilesOf(job: SourceJob, folder: Folder | undefined): Promise<ValuesLayer[]> {
  const { source } = job;
  const optional = at(source.spec, 'helm', 'ignoreMissingValueFiles') === true;
  const written = listAt(source.spec, 'helm', 'valueFiles').filter((each) => typeof each === 'string');
  const places = await Promise.all(written.map((path) => resolved(path, job, folder)));
  const exact = new Set(places.map(({ base, way }) => join(base?.root ?? '', way)));
  const lists = places.map(async ({ base, way }, i): Promise<ValuesLayer[]> => {
    const isGlob = /[*?[]/.test(way);
    if (!base && isGlob) throw new Undecided('beyond-model', `The pattern ${way} is not matched in a packed chart.`);
    if (!base) return [{ type: 'file', file: way, optional }];
    const { tree, root, view } = base;
    const isThere = !isGlob && (await tree.kind(join(root, way))) === 'file';
    const found = isGlob ? await filesMatching(base, way, 'nested') : isThere ? [way] : [];
    if (found.length === 0) source.files.push(join(root, way));
    if (found.length === 0 && !optional) {
      const why = `The values file ${written[i]} does not exist. Correct the path, or set ignoreMissingValueFiles.`;
      throw new InputError(why, source.locate('helm', 'valueFiles', i));
    }
    // A file that is also named by itself keeps that place.
    const files = found.map((each) => join(root, each)).filter((file) => !isGlob || !exact.has(file));
    const layers = files.map(async (file): Promise<ValuesLayer> => {
      await requireInside(file, root, { tree, root });
      if (!view) return { type: 'file', file };
      return {
        type: 'inline',
        values: valuesIn(await tree.read(file), written[i] ?? '', source, ['valueFiles', i]),
      };
    });
    return Promise.all(layers);
  });
  return (await Promise.all(lists)).flat();
}

/** `valuesObject` takes the place of `values`. The two are never merged. */
async function inlineValuesOf(job: SourceJob): Promise<ValuesLayer[]> {
  const { source } = job;
  const object = objectAt(source.spec, 'helm', 'valuesObject');
  if (object) return [{ type: 'inline', values: object, origin: originAt(source.whereIs('helm', 'valuesObject')) }];
  const text = stringAt(source.spec, 'helm', 'values') ?? '';
  const values = valuesIn(text, 'helm.values', source, ['values']);
  if (isEmpty(values)) return [];
  const origin = (await blockOf(text, values, job)) ?? originAt(source.whereIs('helm', 'values'));
  return [{ type: 'inline', values, origin }];
}

/** The lines of `values: |` where they stand. A template's lines may serve many Applications, and are left alone. */
async function blockOf(
  text: string,
  object: JsonObject,
  { app, source, scene }: SourceJob,
): Promise<SetLayer['origin']> {
  if (setOwning(app.definition.object) || templateLineOf(app.definition)) return undefined;
  const { manifest, pointer } = source.whereIs('helm', 'values');
  const key = await scene.locate(manifest, pointer);
  if (!key) return undefined;
  const [block] = blockDocuments(text, key, await scene.workspace.tree.read(key.file).catch(() => ''));
  return block && { manifest: new FileManifest(block, { object, prefix: [] }, []), pointer: [] };
}

/** The `kind` line of an Application that a chart's template makes. */
function templateLineOf({ manifest }: Definition): Location | undefined {
  return manifest?.locate([]).find(({ file }) => file.includes(`${sep}templates${sep}`));
}

function valuesIn(text: string, name: string, source: ArgoSource, field: Pointer): JsonObject {
  const { documents, problems } = readYaml(text, name);
  const values = documents[0]?.value ?? {};
  if (problems.length === 0 && isObject(values)) return values;
  throw new InputError(
    `${name} cannot be read. ${problems[0]?.message ?? 'Make it a map.'}`,
    source.locate('helm', ...field),
  );
}

/** A path as a repository and the way from its top. With no repository, it is a way in a packed chart. */
async function resolved(written: string, job: SourceJob, folder?: Folder): Promise<{ base?: Files; way: string }> {
  const { source } = job;
  if (/^[\w+]+:\/\//.test(written)) {
    throw new Undecided(
      'beyond-model',
      'Values that Argo CD reads from a URL are not read. Put them in the repository.',
    );
  }
  const [, ref = '', rest = ''] = /^\$([^/]+)\/(.*)$/s.exec(written) ?? [];
  const lent = ref ? await job.filesOfRef(ref) : undefined;
  if (ref && !lent && !ref.includes('ARGOCD_')) {
    throw new InputError(`No source has \`ref: ${ref}\`. Add it, or correct ${written}.`, source.locate('helm'));
  }
  const path = source.expand(lent ? rest : written);
  const base = lent ?? folder;
  if (base === undefined) return { way: join(`/${path}`).slice(1) };
  const file = join(lent || !folder || path.startsWith('/') ? base.root : folder.dir, path);
  await requireInside(file, base.root, base);
  return { base, way: relative(base.root, file).replaceAll(sep, '/') };
}

function originAt({ manifest, pointer }: Whereabouts): SetLayer['origin'] {
  return manifest && { manifest, pointer };
}
