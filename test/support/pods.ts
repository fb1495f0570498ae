/** Raw objects as controllers and kubelets leave them, for pods that do not start. */
import { deployment, node, pod, podTemplate } from '../../sandbox/cluster/builders.ts';
import { ago } from './diagnose.ts';

export const ZONE = 'topology.kubernetes.io/zone';
export const HOST = 'kubernetes.io/hostname';

/** Without the builders' undefined fields, and with what the API server adds. */
export function stored(object, minutes = 60) {
  const { kind, metadata } = object;
  const added = { uid: `${kind}-${metadata.name}`, creationTimestamp: ago(minutes), generation: 1 };
  return JSON.parse(JSON.stringify({ ...object, metadata: { ...added, ...metadata } }));
}

export const thing = (apiVersion, kind, name, fields = {}, namespace = 'shop') =>
  stored({
    apiVersion,
    kind,
    ...fields,
    metadata: { name, namespace: namespace ?? undefined, ...fields.metadata },
  });

/** The builder dates a node's conditions by the wall clock, and these tests keep a clock of their own. */
export function worker(name, options = {}) {
  const made = stored(node(name, options));
  for (const condition of made.status.conditions) condition.lastTransitionTime = ago(60);
  return made;
}

export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => [
  { apiVersion, kind, name, uid, controller: true },
];

export function pending(name, { said = 'no node fits', minutes = 60, owner, ...options } = {}) {
  const made = stored(pod(`shop/${name}`, options), minutes);
  const condition = {
    type: 'PodScheduled',
    status: 'False',
    reason: 'Unschedulable',
    message: said,
    lastTransitionTime: ago(minutes),
  };
  made.metadata.ownerReferences = owner && ownedBy(owner);
  return { ...made, status: { phase: 'Pending', conditions: said === null ? [] : [condition] } };
}

/** On a node: Running and Ready, unless `status` says otherwise. */
export function placed(name, nodeName, { status, minutes = 60, ...options } = {}) {
  const made = pending(name, { minutes, ...options });
  const conditions = [
    { type: 'PodScheduled', status: 'True', lastTransitionTime: ago(minutes) },
    { type: 'Ready', status: status ? 'False' : 'True', lastTransitionTime: ago(minutes) },
  ];
  return {
    ...made,
    spec: { ...made.spec, nodeName },
    status: { phase: 'Running', conditions, ...status },
  };
}

export const waiting = (reason, message) => ({
  phase: 'Pending',
  containerStatuses: [{ name: 'main', state: { waiting: { reason, message } } }],
});

export const crashing = (terminated = { exitCode: 1, reason: 'Error' }) => ({
  containerStatuses: [
    {
      name: 'main',
      restartCount: 9,
      state: { waiting: { reason: 'CrashLoopBackOff' } },
      lastState: { terminated },
    },
  ],
});

export function event({ kind, metadata: { name, namespace } }, reason, message, minutes = 1) {
  return thing('v1', 'Event', `${name}.${reason}.${minutes}`, {
    involvedObject: { kind, name, namespace },
    type: 'Warning',
    reason,
    message,
    firstTimestamp: ago(55),
    lastTimestamp: ago(minutes),
  });
}

export function replicaSet(owner, revision, status = {}, template = owner.spec.template) {
  const annotations = { 'deployment.kubernetes.io/revision': String(revision) };
  return thing('apps/v1', 'ReplicaSet', `${owner.metadata.name}-r${revision}`, {
    metadata: { annotations, ownerReferences: ownedBy(owner) },
    spec: { template },
    status,
  });
}

/** A Deployment, its ReplicaSet and its Pending pods, in that order. */
export function pendingDeployment(name, { replicas = 1, podOptions, ...options } = {}) {
  const status = { observedGeneration: 1, replicas, updatedReplicas: replicas };
  const made = { ...stored(deployment(`shop/${name}`, { replicas, ...options })), status };
  const owner = replicaSet(made, 1);
  const labels = { app: name, 'pod-template-hash': 'r1' };
  const pods = Array.from({ length: replicas }, (_, at) =>
    pending(`${name}-r1-${at}`, {
      image: `registry.example.com/${name}:1.0`,
      ...options,
      ...podOptions,
      owner,
      labels,
    }),
  );
  return [made, owner, ...pods];
}

export const apart = (app, topologyKey = HOST) => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { topologyKey, labelSelector: { matchLabels: { app } } },
      ],
    },
  },
});

export const needing = (...matchExpressions) => ({
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] },
    },
  },
});

export const workload = (kind, spec, status, options) =>
  thing(kind === 'Job' ? 'batch/v1' : 'apps/v1', kind, 'web', {
    spec: { template: podTemplate('web', options), ...spec },
    status,
  });
