import { ago } from './diagnose.ts';

export const TYPE = 'node.kubernetes.io/instance-type';
export const ZONE = 'topology.kubernetes.io/zone';
export const REGION = 'topology.kubernetes.io/region';
export const ARCH = 'kubernetes.io/arch';

export const oneOf = (key, ...values) => ({ key, operator: 'In', values });

export const condition = (type, status, reason = type, message = '', minutes = 60) => ({
  type,
  status,
  reason,
  message,
  lastTransitionTime: ago(minutes),
});

const object = (apiVersion, kind, name, metadata, rest) => ({
  apiVersion,
  kind,
  metadata: { name, uid: `uid-${kind}-${name}`, creationTimestamp: ago(600), ...metadata },
  ...rest,
});

export function machine(name, options = {}) {
  const { pool, type = 'm6i.xlarge', cpu = 4, memory = '16Gi', labels, taints, metadata } = options;
  const size = { cpu, memory, pods: 110 };
  const own = {
    [TYPE]: type,
    [ZONE]: 'eu-west-1a',
    [ARCH]: 'amd64',
    'kubernetes.io/hostname': name,
  };
  const all = { ...own, ...(pool && { 'karpenter.sh/nodepool': pool }), ...labels };
  const conditions = [options.ready ?? condition('Ready', 'True')];
  return object(
    'v1',
    'Node',
    name,
    { labels: all, ...metadata },
    {
      spec: { taints, providerID: `aws:///${name}` },
      status: { capacity: size, allocatable: size, conditions },
    },
  );
}

/** A node that takes no ordinary pod. */
export const systemNode = (labels = {}) =>
  machine('system-1', {
    type: 'm6i.large',
    cpu: 2,
    memory: '8Gi',
    labels,
    taints: [{ key: 'CriticalAddonsOnly', effect: 'NoSchedule' }],
  });

export function pool(name = 'general', options = {}) {
  const { limits, used, requirements = [], taints, labels, version = 'v1', metadata } = options;
  const group =
    version === 'v1' ? { group: 'karpenter.k8s.aws' } : { apiVersion: 'karpenter.k8s.aws/v1beta1' };
  const nodeClassRef = { ...group, kind: 'EC2NodeClass', name: 'default' };
  const conditions = options.conditions ?? (version === 'v1' ? [condition('Ready', 'True')] : []);
  return object(`karpenter.sh/${version}`, 'NodePool', name, metadata, {
    spec: {
      limits,
      template: { metadata: { labels }, spec: { nodeClassRef, requirements, taints } },
    },
    status: { conditions, resources: used },
  });
}

export function claim(name, conditions, { minutes = 3, status, metadata, version = 'v1' } = {}) {
  const labels = { 'karpenter.sh/nodepool': name.replace(/-\w+$/, '') };
  return object(
    `karpenter.sh/${version}`,
    'NodeClaim',
    name,
    {
      labels,
      creationTimestamp: ago(minutes),
      finalizers: ['karpenter.sh/termination'],
      ...metadata,
    },
    { status: { conditions, ...status } },
  );
}

export const notRegistered = condition(
  'Registered',
  'Unknown',
  'NodeNotFound',
  'Node not registered with cluster',
);

export const bootingClaim = (name, minutes) =>
  claim(name, [condition('Launched', 'True'), notRegistered], {
    minutes,
    status: { providerID: 'aws:///i-0abc' },
  });

export const readyClaim = (name, nodeName, { minutes = 60, more = [], metadata } = {}) =>
  claim(
    name,
    [
      ...['Launched', 'Registered', 'Initialized', 'Ready'].map((type) =>
        condition(type, 'True', type, '', minutes),
      ),
      ...more,
    ],
    { minutes, metadata, status: { nodeName, providerID: `aws:///${nodeName}` } },
  );

/** A Deployment, its ReplicaSet, and its pods `<name>-7d9f8-0`, `-1` and so on. Pending, unless `pods` say otherwise. */
export function app(name = 'api', options = {}) {
  const { requests = { cpu: '1', memory: '2Gi' }, spec, minutes = 60, pods = [{}] } = options;
  const labels = { app: name, 'pod-template-hash': '7d9f8', ...options.labels };
  const specWith = (asked) => ({
    containers: [
      { name: 'main', image: `registry.example.com/${name}:2`, resources: { requests: asked } },
    ],
    ...spec,
  });
  const template = { metadata: { labels }, spec: specWith(requests) };
  const under = ({ apiVersion, kind, metadata: owner }) => ({
    namespace: 'shop',
    ownerReferences: [{ apiVersion, kind, name: owner.name, uid: owner.uid, controller: true }],
  });
  const workload = { spec: { replicas: pods.length, template, paused: options.paused } };
  const deployment = object(
    'apps/v1',
    'Deployment',
    name,
    { namespace: 'shop', ...options.metadata },
    workload,
  );
  const set = object('apps/v1', 'ReplicaSet', `${name}-7d9f8`, under(deployment), workload);
  const message =
    '0/1 nodes are available: 1 Insufficient cpu. preemption: 0/1 nodes are available.';
  const pending = {
    phase: 'Pending',
    conditions: [condition('PodScheduled', 'False', 'Unschedulable', message, minutes)],
  };
  const made = pods.map((pod, index) =>
    object(
      'v1',
      'Pod',
      `${name}-7d9f8-${index}`,
      { ...under(set), labels, creationTimestamp: ago(minutes), ...pod.metadata },
      {
        spec: { ...specWith(pod.requests ?? requests), nodeName: pod.node },
        status: pod.status ?? pending,
      },
    ),
  );
  return [deployment, set, ...made];
}

export const running = (node) => ({
  node,
  status: {
    phase: 'Running',
    conditions: [condition('PodScheduled', 'True'), condition('Ready', 'True')],
    containerStatuses: [{ name: 'main', ready: true }],
  },
});

export const failing = (
  node,
  { exitCode = 1, message, waiting = { reason: 'CrashLoopBackOff' } } = {},
) => {
  const hasRun = waiting.reason === 'CrashLoopBackOff';
  const lastState = hasRun
    ? { terminated: { exitCode, message, reason: 'Error', finishedAt: ago(2) } }
    : {};
  return {
    node,
    status: {
      phase: hasRun ? 'Running' : 'Pending',
      conditions: [condition('PodScheduled', 'True'), condition('Ready', 'False')],
      containerStatuses: [
        {
          name: 'main',
          ready: false,
          restartCount: hasRun ? 14 : 0,
          state: { waiting },
          lastState,
        },
      ],
    },
  };
};

let events = 0;

export function event(ref, reason, message, minutes = 2) {
  const [kind, ...path] = ref.split('/');
  const [name, namespace] = path.reverse();
  return object(
    'v1',
    'Event',
    `event-${events++}`,
    { namespace: namespace ?? 'default' },
    {
      involvedObject: { kind, name, namespace },
      type: /Fail|Error|TimedOut/.test(reason) ? 'Warning' : 'Normal',
      source: { component: reason.includes('ScaleUp') ? 'cluster-autoscaler' : 'karpenter' },
      firstTimestamp: ago(minutes),
      lastTimestamp: ago(minutes),
      reason,
      message,
    },
  );
}

export const POD = 'Pod/shop/api-7d9f8-0';

export const refused = (words, minutes = 2) =>
  event(POD, 'FailedScheduling', `Failed to schedule pod, ${words}`, minutes);

export const nominated = (name, minutes = 2) =>
  event(POD, 'Nominated', `Pod should schedule on: nodeclaim/${name}`, minutes);

export const vpa = (target, { policies, updateMode = 'Recreate' } = {}) =>
  object(
    'autoscaling.k8s.io/v1',
    'VerticalPodAutoscaler',
    'api-sizer',
    { namespace: 'shop' },
    {
      spec: {
        targetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'api' },
        updatePolicy: { updateMode },
        resourcePolicy: policies && { containerPolicies: policies },
      },
      status: { recommendation: { containerRecommendations: [{ containerName: 'main', target }] } },
    },
  );

/** A pod as the VPA's admission controller leaves it. */
export const resizedTo = (requests, metadata = {}) => ({
  requests: { cpu: '1', ...requests },
  metadata: {
    annotations: {
      vpaUpdates: 'Pod resources updated by api-sizer: container 0: cpu request, memory request',
    },
    ...metadata,
  },
});

/** A node with a pod that leaves little room. */
export const filled = (name, options = {}) => [
  machine(name, { pool: 'general', ...options }),
  app(`on-${name}`, { requests: { cpu: options.cpu ?? 4 }, pods: [running(name)] }),
];
