/** One check of a cluster with a great many Pending pods: `npx tsx bench/pending-pods.ts`. */
import { node, pod, type PodOptions } from '../sandbox/cluster/builders.ts';
import { findingOf } from '../src/assessment/finding.ts';
import { DumpSource } from '../src/cluster/dump-source.ts';
import { Snapshot } from '../src/cluster/snapshot.ts';
import { examine } from '../src/playbooks/examine.ts';
import { loadLibrary } from '../src/playbooks/library.ts';

const NODES = 5000;
const RUNNING_PER_NODE = 5;
const WORKLOADS = 500;
const REPLICAS = 10;
const ROUNDS = 5;
const ZONE = 'topology.kubernetes.io/zone';
const LONG_AGO = '2020-01-01T00:00:00Z';

/** No two workloads ask for the same, and most of them have a rule that counts other pods. */
function needsOf(index: number): PodOptions {
  const labelSelector = { matchLabels: { app: `app-${index}` } };
  const apart = [{ topologyKey: 'kubernetes.io/hostname', labelSelector }];
  const specs = [
    {},
    { nodeSelector: { pool: `pol-${index % 20}` } },
    { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: apart } } },
    { topologySpreadConstraints: [{ topologyKey: ZONE, maxSkew: 1, labelSelector }] },
  ];
  const requests = { cpu: `${2000 + index}m`, memory: `${1000 + index}Mi` };
  return { requests, spec: specs[index % specs.length] };
}

const source = new DumpSource();
const add = (object: object): void => source.add(JSON.parse(JSON.stringify(object)));

for (let at = 0; at < NODES; at++) {
  add(node(`node-${at}`, { labels: { [ZONE]: `zone-${at % 3}`, pool: `pool-${at % 20}` } }));
  for (let slot = 0; slot < RUNNING_PER_NODE; slot++) {
    const labels = { app: `app-${(at + slot) % WORKLOADS}` };
    const options = { labels, requests: { cpu: '700m' }, spec: { nodeName: `node-${at}` } };
    add({ ...pod(`shop/running-${at}-${slot}`, options), status: { phase: 'Running' } });
  }
}
for (let at = 0; at < WORKLOADS * REPLICAS; at++) {
  const name = `app-${at % WORKLOADS}`;
  const made = pod(`shop/${name}-${at}`, { labels: { app: name }, ...needsOf(at % WORKLOADS) });
  made.metadata.ownerReferences = [
    { apiVersion: 'apps/v1', kind: 'ReplicaSet', name, controller: true },
  ];
  const message = `0/${NODES} nodes are available: ${NODES} Insufficient cpu.`;
  const condition = {
    type: 'PodScheduled',
    status: 'False',
    message,
    lastTransitionTime: LONG_AGO,
  };
  add({ ...made, status: { phase: 'Pending', conditions: [condition] } });
}

const library = loadLibrary();
for (let round = 1; round <= ROUNDS; round++) {
  const started = process.cpuUsage();
  const groups = examine(new Snapshot(source, Date.now()), { library });
  const findings = groups.map((group) => findingOf(group, library));
  const pods = findings.reduce((sum, { stuck }) => sum + stuck.length, 0);
  const { user, system } = process.cpuUsage(started);
  const ms = Math.round((user + system) / 1000);
  console.log(`check ${round}: ${ms} ms of CPU, ${pods} pods in ${findings.length} findings`);
}
