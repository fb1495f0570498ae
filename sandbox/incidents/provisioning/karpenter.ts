import { randomBytes } from 'node:crypto';
import {
  type Client,
  conditionOf,
  type Fields,
  forEach,
  type KubeObject,
  node,
  ref,
  type Simulator,
  smallCrd,
  timestamp,
} from '../../cluster/index.ts';

const POOL_LABEL = 'karpenter.sh/nodepool';
const TYPE = 'node.kubernetes.io/instance-type';
const ZONE = 'topology.kubernetes.io/zone';
const FAMILY = 'karpenter.kwok.sh/instance-family';
const SANDBOX_POOL = 'sandbox.example.com/pool';

/** The cheapest first. One size is not sold in one zone. */
const CATALOGUE = [
  { type: 'gp.small', cpu: 2, zones: ['fsn1-dc14', 'hel1-dc2'] },
  { type: 'gp.medium', cpu: 4, zones: ['fsn1-dc14'] },
  { type: 'gp.large', cpu: 8, zones: ['fsn1-dc14', 'hel1-dc2'] },
].flatMap(({ type, cpu, zones }) =>
  zones.map((zone) => ({ cpu, labels: { [TYPE]: type, [ZONE]: zone, [FAMILY]: 'gp' } as Fields })),
);
type Offering = (typeof CATALOGUE)[number];

export function karpenterCrds(version = 'v1'): KubeObject[] {
  return ['NodePool', 'NodeClaim'].map((kind) =>
    smallCrd('karpenter.sh', kind, [version], 'Cluster'),
  );
}

/** Its nodes take only pods whose `pool` is the pool's name. */
export function nodePool(name: string, limits?: Fields, version = 'v1'): KubeObject {
  const group =
    version === 'v1'
      ? { group: 'karpenter.kwok.sh' }
      : { apiVersion: 'karpenter.kwok.sh/v1alpha1' };
  const template = {
    metadata: { labels: { [SANDBOX_POOL]: name } },
    spec: {
      nodeClassRef: { ...group, kind: 'KWOKNodeClass', name: 'default' },
      requirements: [{ key: 'kubernetes.io/arch', operator: 'In', values: ['amd64'] }],
      taints: [{ key: SANDBOX_POOL, value: name, effect: 'NoSchedule' }],
    },
  };
  return { ...ref(`karpenter.sh/${version}`, 'NodePool', name), spec: { limits, template } };
}

/**
 * Makes one node for each unschedulable pod, from a catalogue, within the pool's CPU limit. Like
 * the real one, it reports a limit that leaves only small machines as a lack of resources.
 */
export function karpenter(version = 'v1'): Simulator {
  const nodeFor = new Map<string, string>();
  const told = new Set<string>();

  async function tell(
    client: Client,
    pod: KubeObject,
    reason: string,
    message: string,
  ): Promise<void> {
    const { name, namespace, uid } = pod.metadata;
    if (told.has(uid + message)) return;
    await client.create({
      ...ref('v1', 'Event', `${namespace}/${name}.${randomBytes(6).toString('hex')}`),
      involvedObject: { apiVersion: 'v1', kind: 'Pod', name, namespace, uid },
      type: reason === 'Nominated' ? 'Normal' : 'Warning',
      source: { component: 'karpenter' },
      lastTimestamp: timestamp(),
      reason,
      message,
    });
    told.add(uid + message);
  }

  async function provide(client: Client, pod: KubeObject, pool: KubeObject): Promise<void> {
    const nodes = await client.list('v1', 'Node', {
      labelSelector: `${POOL_LABEL}=${pool.metadata.name}`,
    });
    const used = nodes.reduce((sum, { status }) => sum + Number(status.capacity.cpu), 0);
    const choice = choose(pod, Number(pool.spec.limits?.cpu ?? Infinity) - used);
    if (typeof choice === 'string')
      return tell(client, pod, 'FailedScheduling', `Failed to schedule pod, ${choice}`);

    const claim = await launch(client, pool, choice);
    nodeFor.set(pod.metadata.uid, claim);
    await client.patchStatus(pool, { resources: { cpu: String(used + choice.cpu) } });
    await tell(client, pod, 'Nominated', `Pod should schedule on: nodeclaim/${claim}`);
  }

  return {
    name: 'Karpenter',
    watch: { Pod: 'v1', NodePool: `karpenter.sh/${version}` },
    reconcile: (seen, client) =>
      forEach(seen('Pod'), async (pod) => {
        const pool = seen('NodePool').find(
          ({ metadata }) => metadata.name === pod.spec.nodeSelector?.[SANDBOX_POOL],
        );
        const isWaiting = conditionOf(pod, 'PodScheduled')?.reason === 'Unschedulable';
        // The scheduler may give a pod's new node to one of its siblings.
        const own = nodeFor.get(pod.metadata.uid);
        const needsOne = !own || seen('Pod').some(({ spec }) => spec.nodeName === own);
        if (pool && isWaiting && needsOne) await provide(client, pod, pool);
      }),
  };
}

/** An offering, or Karpenter's words for why there is none. */
function choose({ spec }: KubeObject, cpusLeft: number): Offering | string {
  const request: string = spec.containers[0].resources.requests?.cpu ?? '0';
  const cpus = request.endsWith('m') ? parseInt(request) / 1000 : Number(request);
  const affordable = CATALOGUE.filter(({ cpu }) => cpu <= cpusLeft);
  if (affordable.length === 0) return 'all available instance types exceed limits for nodepool';
  const large = affordable.filter(({ cpu }) => cpu > cpus);
  if (large.length === 0) return 'no instance type has enough resources';
  const isSelected = ({ labels }: Offering): boolean =>
    Object.keys(labels).every((key) => (spec.nodeSelector[key] ?? labels[key]) === labels[key]);
  return large.find(isSelected) ?? 'no instance type met all requirements';
}

async function launch(client: Client, pool: KubeObject, offering: Offering): Promise<string> {
  const name = `${pool.metadata.name}-${randomBytes(3).toString('hex').slice(1)}`;
  const labels = { ...offering.labels, [POOL_LABEL]: pool.metadata.name };
  const { nodeClassRef, requirements } = pool.spec.template.spec;
  const conditions = ['Launched', 'Registered', 'Initialized', 'Ready'].map((type) => ({
    type,
    status: 'True',
    reason: type,
    message: '',
    lastTransitionTime: timestamp(),
  }));
  const size = { cpu: String(offering.cpu), memory: `${offering.cpu * 2}Gi` };
  await client.create(node(name, { pool: pool.metadata.name, labels, ...size }));
  await client.create({
    apiVersion: pool.apiVersion,
    kind: 'NodeClaim',
    metadata: { name, labels },
    spec: { nodeClassRef, requirements },
    status: { conditions, nodeName: name, providerID: `kwok://${name}` },
  });
  return name;
}
