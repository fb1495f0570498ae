import { ago } from './diagnose.ts';

export const none = (apiVersion, kind) => ({ apiVersion, kind: `${kind}List` });

export const condition = (type, status, minutes = 600, more = {}) => ({
  type,
  status,
  lastTransitionTime: ago(minutes),
  ...more,
});

export function node(
  name,
  { cpu = '4', ready = 'True', readyFor = 600, spec, version = 'v1.34.3', ...metadata } = {},
) {
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, uid: name, creationTimestamp: ago(9000), ...metadata },
    spec,
    status: {
      allocatable: { cpu, memory: '16Gi', pods: '110' },
      conditions: [condition('Ready', ready, readyFor)],
      nodeInfo: { kubeletVersion: version },
    },
  };
}

export function cordoned(name, { minutes = 120, ...options } = {}) {
  const taint = {
    key: 'node.kubernetes.io/unschedulable',
    effect: 'NoSchedule',
    timeAdded: ago(minutes),
  };
  return node(name, { spec: { unschedulable: true, taints: [taint] }, ...options });
}

export const ownedBy = (kind, name, apiVersion = 'apps/v1') => [
  { apiVersion, kind, name, controller: true },
];

/** `state` is ready, unready, crashing or pending. A pod without a node is unschedulable. */
export function pod(
  name,
  nodeName,
  { state = 'ready', age = 600, image = 'app:1', spec, status, ...metadata } = {},
) {
  const crash = {
    name: 'main',
    restartCount: 40,
    state: { waiting: { reason: 'CrashLoopBackOff' } },
    lastState: { terminated: { exitCode: 1, reason: 'Error', finishedAt: ago(1) } },
  };
  const running = {
    phase: state === 'pending' ? 'Pending' : 'Running',
    startTime: ago(age),
    conditions: [condition('Ready', state === 'ready' ? 'True' : 'False', age)],
    containerStatuses: state === 'crashing' ? [crash] : [],
  };
  const unschedulable = {
    phase: 'Pending',
    conditions: [condition('PodScheduled', 'False', age, { reason: 'Unschedulable' })],
  };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace: 'shop', uid: name, creationTimestamp: ago(age), ...metadata },
    spec: {
      nodeName,
      containers: [{ name: 'main', image, resources: { requests: { cpu: '1' } } }],
      ...spec,
    },
    status: { ...(nodeName ? running : unschedulable), ...status },
  };
}

/** A workload with a pod for each place: a node's name, or `[node, options]`. */
export function app(
  name,
  places,
  { kind = 'Deployment', replicas = places.length, metadata, spec, pods } = {},
) {
  const workload = (kind, name, more) => ({
    apiVersion: 'apps/v1',
    kind,
    metadata: { name, namespace: 'shop', uid: name, ...more },
    spec: { replicas, ...spec },
    status: { replicas: places.length },
  });
  const isDeployment = kind === 'Deployment';
  const ownerReferences = isDeployment ? ownedBy('ReplicaSet', `${name}-h`) : ownedBy(kind, name);
  const labels = { app: name, 'pod-template-hash': 'h', ...pods?.labels };
  return [
    workload(kind, name, metadata),
    isDeployment
      ? workload('ReplicaSet', `${name}-h`, { ownerReferences: ownedBy(kind, name) })
      : [],
    places.map((place, at) => {
      const [nodeName, options] = [place].flat();
      return pod(`${name}-${at}`, nodeName, { ownerReferences, ...pods, labels, ...options });
    }),
  ];
}

/** Without `status`, the numbers are counted from the pods. */
export function budget(appName, spec, { status, ...metadata } = {}) {
  return {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: {
      name: `${appName}-pdb`,
      namespace: 'shop',
      uid: 'budget',
      generation: 1,
      ...metadata,
    },
    spec: { selector: { matchLabels: { app: appName } }, ...spec },
    status,
  };
}

export function autoscaler(target, minReplicas, maxReplicas, metadata = {}) {
  return {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: `${target}-hpa`, namespace: 'shop', ...metadata },
    spec: { scaleTargetRef: { kind: 'Deployment', name: target }, minReplicas, maxReplicas },
  };
}

/** Node `a` has been draining for two hours, and `b` has room. */
export const twoNodes = () => [cordoned('a'), node('b')];

/** The only replica of web is on node `a`, and its budget needs it. */
export const singleton = (options) => [
  app('web', ['a'], options),
  budget('web', { minAvailable: 1 }),
];

export function karpenterNode(name, claim = {}) {
  const deletionTimestamp = ago(120);
  return [
    node(name, {
      deletionTimestamp,
      finalizers: ['karpenter.sh/termination'],
      spec: { taints: [{ key: 'karpenter.sh/disrupted', effect: 'NoSchedule' }] },
    }),
    {
      apiVersion: 'karpenter.sh/v1',
      kind: 'NodeClaim',
      metadata: {
        name: `${name}-claim`,
        deletionTimestamp,
        finalizers: ['karpenter.sh/termination'],
      },
      spec: claim,
      status: { nodeName: name },
    },
  ];
}

export const PROTECTED = { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } };

/** The status of a budget that was spent some minutes ago. */
export const spentFor = (minutes, counts = {}) => ({
  status: {
    observedGeneration: 1,
    expectedPods: 3,
    desiredHealthy: 2,
    currentHealthy: 2,
    disruptionsAllowed: 0,
    conditions: [condition('DisruptionAllowed', 'False', minutes, { reason: 'InsufficientPods' })],
    ...counts,
  },
});
