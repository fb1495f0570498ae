/** Times preflights on a generated cluster that is already in memory: `npx tsx bench/preflight.ts [nodes] [shape]`. */
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { node, pod } from '../sandbox/cluster/builders.ts';
import { DumpSource } from '../src/cluster/dump-source.ts';
import { runPreflight } from '../src/jobs/preflight.ts';
import { loadLibrary } from '../src/playbooks/library.ts';

const [count = '5000', shape = 'roomy'] = process.argv.slice(2);
const NODES = Number(count);
const PODS_PER_NODE = 30;
const REPLICAS = 10;
const ZONE = 'topology.kubernetes.io/zone';

const source = new DumpSource();
const add = (object: object): void => source.add(JSON.parse(JSON.stringify(object)));

// In a `full` or `karpenter` cluster, no node has room for one more pod.
for (let at = 0; at < NODES; at++) {
  const labels = {
    [ZONE]: `zone-${at % 3}`,
    'karpenter.sh/nodepool': shape === 'karpenter' ? 'default' : undefined,
  };
  add(
    node(`node-${at}`, {
      cpu: shape === 'roomy' ? '4' : '3',
      memory: '32Gi',
      labels: labels as Record<string, string>,
    }),
  );
}
if (shape === 'karpenter') {
  add({
    apiVersion: 'karpenter.sh/v1',
    kind: 'NodePool',
    metadata: { name: 'default' },
    spec: { limits: { cpu: NODES * 4 } },
  });
}

// Every workload has a budget. A third keep apart by node, and a third spread over the zones.
for (let at = 0; at < (NODES * PODS_PER_NODE) / REPLICAS; at++) {
  const [name, namespace] = [`app-${at}`, `team-${Math.floor(at / 30)}`];
  const labelSelector = { matchLabels: { app: name } };
  const apart = [{ topologyKey: 'kubernetes.io/hostname', labelSelector }];
  const rule = [
    {},
    { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: apart } } },
    { topologySpreadConstraints: [{ topologyKey: ZONE, maxSkew: 1, labelSelector }] },
  ][at % 3];
  const status = {
    expectedPods: REPLICAS,
    currentHealthy: REPLICAS,
    desiredHealthy: REPLICAS - 1,
    disruptionsAllowed: 1,
  };
  add({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name, namespace },
    spec: { maxUnavailable: 1, selector: labelSelector },
    status,
  });
  for (let replica = 0; replica < REPLICAS; replica++) {
    const spec = { ...rule, nodeName: `node-${(at * REPLICAS + replica) % NODES}` };
    const requests = { cpu: '100m', memory: `${64 + (at % 50) * 8}Mi` };
    const made = pod(`${namespace}/${name}-${replica}`, { labels: { app: name }, requests, spec });
    const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name, controller: true }];
    add({
      ...made,
      metadata: { ...made.metadata, ownerReferences },
      status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
    });
  }
}

const rules = { library: loadLibrary() };
for (const target of [{ node: 'node-7' }, {}]) {
  const delays = monitorEventLoopDelay();
  delays.enable();
  const [started, used] = [performance.now(), process.cpuUsage()];
  const answer = await runPreflight(target, source, rules);
  const seconds = (ms: number): string => `${(ms / 1000).toFixed(2)} s`;
  const took = seconds(performance.now() - started);
  const cpu = seconds(process.cpuUsage(used).user / 1000);
  delays.disable();
  console.log(
    `${target.node ?? 'upgrade'}: ${took} (${cpu} of CPU), longest pause ${seconds(delays.max / 1e6)}`,
    'summary' in answer ? answer.summary : answer,
  );
}
