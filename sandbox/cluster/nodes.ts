import { failedWith, type Client } from './client.ts';
import {
  conditionOf,
  isTrue,
  ref,
  timestamp,
  withConditions,
  type Fields,
  type KubeObject,
} from './objects.ts';
import { forEach, type Simulator } from './simulator.ts';

// A kubelet's defaults.
const LEASE_SECONDS = 40;
const RENEW_MS = 10_000;
const REPORT_MS = 5 * 60_000;

const UNREACHABLE = 'node.kubernetes.io/unreachable';
const NOT_READY = 'node.kubernetes.io/not-ready';
const UNSCHEDULABLE = 'node.kubernetes.io/unschedulable';

const HEALTHY = [
  [
    'MemoryPressure',
    'False',
    'KubeletHasSufficientMemory',
    'kubelet has sufficient memory available',
  ],
  ['DiskPressure', 'False', 'KubeletHasNoDiskPressure', 'kubelet has no disk pressure'],
  ['PIDPressure', 'False', 'KubeletHasSufficientPID', 'kubelet has sufficient PID available'],
  ['Ready', 'True', 'KubeletReady', 'kubelet is posting ready status'],
] as const;

/** What a healthy kubelet reports now, merged into the conditions that the node has. */
export function healthyConditions(node: KubeObject = ref('v1', 'Node', 'new')): Fields[] {
  const lastHeartbeatTime = timestamp();
  return withConditions(
    node,
    ...HEALTHY.map(([type, status, reason, message]) => ({
      type,
      status,
      reason,
      message,
      lastHeartbeatTime,
    })),
  );
}

/** Does what the node lifecycle controller does when a kubelet falls silent. */
export async function makeUnreachable(client: Client, name: string, minutesAgo = 0): Promise<void> {
  const since = timestamp(minutesAgo);
  const node = await client.get(ref('v1', 'Node', name));
  const unknown = HEALTHY.map(([type]) => ({
    type,
    status: 'Unknown',
    reason: 'NodeStatusUnknown',
    message: 'Kubelet stopped posting node status.',
    lastHeartbeatTime: timestamp(minutesAgo + LEASE_SECONDS / 60),
    lastTransitionTime: since,
  }));
  await client.patchStatus(node, { conditions: withConditions(node, ...unknown) });
  const taints = ['NoSchedule', 'NoExecute'].map((effect) => ({
    key: UNREACHABLE,
    effect,
    timeAdded: since,
  }));
  await replaceTaints(client, name, [UNREACHABLE, NOT_READY], taints);

  const pods = await client.list('v1', 'Pod', { fieldSelector: `spec.nodeName=${name}` });
  for (const pod of pods.filter((candidate) => isTrue(candidate, 'Ready'))) {
    const notReady = { type: 'Ready', status: 'False', lastTransitionTime: since };
    await client.patchStatus(pod, { conditions: withConditions(pod, notReady) });
  }
}

export async function makeReady(client: Client, name: string): Promise<void> {
  await replaceTaints(client, name, [UNREACHABLE, NOT_READY], []);
  const node = await client.get(ref('v1', 'Node', name));
  await client.patchStatus(node, { conditions: healthyConditions(node) });
}

async function replaceTaints(
  client: Client,
  name: string,
  keys: string[],
  added: Fields[],
): Promise<void> {
  const node = await client.get(ref('v1', 'Node', name));
  const kept = (node.spec.taints ?? []).filter(({ key }: Fields) => !keys.includes(key));
  try {
    await client.patch(node, {
      metadata: { resourceVersion: node.metadata.resourceVersion },
      spec: { taints: [...kept, ...added] },
    });
  } catch (error) {
    if (!failedWith(error, 409)) throw error;
    await replaceTaints(client, name, keys, added);
  }
}

/** Keeps the Lease and heartbeat of each Ready node fresh, and taints cordoned nodes. */
export function nodeAgent(): Simulator {
  const renewedAt = new Map<string, number>();

  async function tend(node: KubeObject, client: Client): Promise<void> {
    const { name, uid } = node.metadata;
    const cordoned = node.spec.unschedulable === true;
    if (cordoned !== (node.spec.taints ?? []).some(({ key }: Fields) => key === UNSCHEDULABLE)) {
      const taint = { key: UNSCHEDULABLE, effect: 'NoSchedule', timeAdded: timestamp() };
      await replaceTaints(client, name, [UNSCHEDULABLE], cordoned ? [taint] : []);
    }
    if (!isTrue(node, 'Ready') || Date.now() - (renewedAt.get(uid) ?? 0) < RENEW_MS) return;

    await client.apply(leaseOf(node));
    if (Date.now() - Date.parse(conditionOf(node, 'Ready')?.lastHeartbeatTime) > REPORT_MS) {
      const lastHeartbeatTime = timestamp();
      const conditions = node.status.conditions.map((old: Fields) => ({
        ...old,
        lastHeartbeatTime,
      }));
      await client.patchStatus(node, { conditions }, node.metadata.resourceVersion);
    }
    renewedAt.set(uid, Date.now());
  }

  return {
    name: 'node agent',
    watch: { Node: 'v1' },
    everyMs: 1000,
    reconcile: (seen, client) => forEach(seen('Node'), (node) => tend(node, client)),
  };
}

function leaseOf({ apiVersion, kind, metadata: { name, uid } }: KubeObject): KubeObject {
  return {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: {
      name,
      namespace: 'kube-node-lease',
      ownerReferences: [{ apiVersion, kind, name, uid }],
    },
    spec: {
      holderIdentity: name,
      leaseDurationSeconds: LEASE_SECONDS,
      // A MicroTime must have six decimals.
      renewTime: new Date().toISOString().replace('Z', '000Z'),
    },
  };
}
