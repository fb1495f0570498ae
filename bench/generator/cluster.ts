import { namespace, node } from '../../sandbox/cluster/builders.ts';
import type { Fields, KubeObject } from '../../sandbox/cluster/objects.ts';
import { planted } from './planted.ts';
import { digest, workload } from './workload.ts';

export const PODS_PER_NODE = 30;
export const REPLICAS = 10;
const WORKLOADS_PER_NAMESPACE = 30;
const ZONE = 'topology.kubernetes.io/zone';

/** A third of the workloads keep apart by node, and a third spread over the zones. */
function placementRule(app: string, index: number): Fields | undefined {
  const labelSelector = { matchLabels: { app } };
  const apart = [{ topologyKey: 'kubernetes.io/hostname', labelSelector }];
  const spread = { topologyKey: ZONE, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' };
  return [
    undefined,
    { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: apart } } },
    { topologySpreadConstraints: [{ ...spread, labelSelector }] },
  ][index % 3];
}

export interface Shape {
  /** Each node's. Its pods ask for 3 in all. */
  cpu?: string;
  nodeLabels?: Record<string, string>;
}

/** Nodes, and workloads that each have a budget. Owners come before what they own. */
export function* healthyCluster(pods: number, shape: Shape = {}): Generator<KubeObject> {
  const nodes = Math.ceil(pods / PODS_PER_NODE);
  const images = Array.from({ length: 30 }, (_, at) => ({
    names: [`registry.example.com/base-${at}@sha256:${digest(String(at), 64)}`],
    sizeBytes: 80_000_000 + at,
  }));
  for (let at = 0; at < nodes; at++) {
    const labels = { [ZONE]: `zone-${at % 3}`, ...shape.nodeLabels };
    const made = node(`node-${at}`, { labels, cpu: shape.cpu ?? '4', memory: '32Gi' });
    yield { ...made, status: { ...made.status, images } };
  }

  for (let at = 0; at < pods / REPLICAS; at++) {
    const team = `team-${Math.floor(at / WORKLOADS_PER_NAMESPACE)}`;
    if (at % WORKLOADS_PER_NAMESPACE === 0) yield namespace(team);
    yield* workload(`${team}/app-${at}`, {
      nodes: Array.from({ length: REPLICAS }, (_, n) => `node-${(at * REPLICAS + n) % nodes}`),
      requests: { cpu: '50m', memory: `${64 + (at % 50) * 8}Mi` },
      spec: placementRule(`app-${at}`, at),
      maxUnavailable: 1,
    });
  }
}

/** The healthy cluster, with incidents of every family in it. */
export function* troubledCluster(pods: number): Generator<KubeObject> {
  yield* healthyCluster(pods);
  yield* planted();
}

/** All Pending. No two workloads ask for the same, and most have a rule that counts other pods. */
export function* waitingWorkloads(count: number): Generator<KubeObject> {
  for (let at = 0; at < count; at++) {
    const name = `waiting-${at}`;
    yield* workload(`team-${at % 20}/${name}`, {
      nodes: Array.from({ length: REPLICAS }, () => undefined),
      requests: { cpu: `${2000 + at}m`, memory: `${1000 + at}Mi` },
      spec: at % 4 === 0 ? { nodeSelector: { pool: `pool-${at}` } } : placementRule(name, at),
    });
  }
}
