// Run by limits.test.ts in a process with little memory. It prints what came of one read.
import { Clusters } from '../../server/src/cluster/clusters';

const MAPS = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  plural: 'configmaps',
  namespaced: true,
  subresources: [],
  servedAt: [],
};

async function read(clusters: Clusters, job: string, file: string): Promise<unknown> {
  const cluster = await clusters.open(job === 'snapshot' ? { snapshot: file } : { kubeconfig: file });
  if (job === 'many') {
    const gets = Array.from({ length: 1000 }, (_, i) => cluster.reader.get(MAPS, 'x', `map-${i * 10 + 9}`));
    return (await Promise.all(gets)).filter(Boolean).length;
  }
  if (job !== 'watch') return cluster.reader.get(MAPS, 'x', 'map');
  return new Promise((resolve) => {
    const look = () => subscription.get(MAPS, 'x', 'map').then((map) => map?.last && resolve(map.last), resolve);
    const subscription = cluster.subscribe(look);
    void look();
  });
}

const clusters = new Clusters({ env: {}, cwd: process.cwd(), log: () => undefined, limits: { retryFirst: 1 } });
read(clusters, process.argv[2] ?? '', process.argv[3] ?? '')
  .catch((error) => error)
  .then((result) => {
    const outcome = result instanceof Error ? result.message : result;
    console.log(JSON.stringify({ outcome, megabytes: process.resourceUsage().maxRSS / 1024 }));
    clusters.close();
  });
