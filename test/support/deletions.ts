import { ago } from './diagnose.ts';

/** A raw object at `namespace/name` or `name`. */
export function object(apiVersion, kind, path, { metadata = {}, ...rest } = {}) {
  const [name, namespace] = path.split('/').reverse();
  const identity = { name, namespace, uid: `uid-${name}`, creationTimestamp: ago(5000) };
  return { apiVersion, kind, metadata: { ...identity, ...metadata }, ...rest };
}

export const none = (kind, apiVersion = 'v1') => ({ apiVersion, kind: `${kind}List` });

/** The same object, with its deadline an hour ago unless `minutes` says otherwise. */
export function deleted(raw, { minutes = 60, finalizers = [], grace = 0 } = {}) {
  const deletion = { deletionTimestamp: ago(minutes), deletionGracePeriodSeconds: grace };
  return { ...raw, metadata: { ...raw.metadata, ...deletion, finalizers } };
}

export const terminating = (raw, options = {}) => deleted(raw, { grace: 30, ...options });

export function ownedBy(kind, name, apiVersion = 'apps/v1') {
  return { ownerReferences: [{ apiVersion, kind, name, uid: `uid-${name}`, controller: true }] };
}

export function condition(type, status, more = {}) {
  return { type, status, lastTransitionTime: ago(50), ...more };
}

export function node(name, ready = 'True', options = {}) {
  const { minutes = 70, message, version = 'v1.31.2', metadata, spec, status } = options;
  const conditions = [condition('Ready', ready, { lastTransitionTime: ago(minutes), message })];
  return object('v1', 'Node', name, {
    metadata,
    spec,
    status: { conditions, nodeInfo: { kubeletVersion: version }, ...status },
  });
}

export function pod(path, nodeName, options = {}) {
  const { app = 'web', claim, phase = 'Running', metadata, status } = options;
  const volumes = claim && [{ name: 'data', persistentVolumeClaim: { claimName: claim } }];
  const conditions = [condition('Ready', phase === 'Running' ? 'True' : 'False')];
  return object('v1', 'Pod', path, {
    metadata: { labels: { app }, ...metadata },
    spec: { nodeName, volumes, containers: [{ name: 'main' }] },
    status: { phase, conditions, ...status },
  });
}

export function deployment(path, replicas) {
  const labels = { app: path.split('/')[1] };
  return object('apps/v1', 'Deployment', path, {
    spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels } } },
    status: { replicas, readyReplicas: replicas, updatedReplicas: replicas },
  });
}

export function service(path) {
  return object('v1', 'Service', path, { spec: { selector: { app: path.split('/')[1] } } });
}

export function warning({ kind, metadata: { name, namespace } }, reason, message) {
  return object('v1', 'Event', `${namespace ?? 'default'}/${name}.${reason}`, {
    involvedObject: { kind, name, namespace },
    type: 'Warning',
    lastTimestamp: ago(2),
    reason,
    message,
  });
}

export function claim(path, volumeName = 'pv-1') {
  return object('v1', 'PersistentVolumeClaim', path, {
    spec: { volumeName, accessModes: ['ReadWriteOnce'] },
    status: { phase: 'Bound' },
  });
}

export function volume(name, claimPath, { phase = 'Bound', ...spec } = {}) {
  const [namespace, claimName] = claimPath.split('/');
  return object('v1', 'PersistentVolume', name, {
    spec: {
      accessModes: ['ReadWriteOnce'],
      persistentVolumeReclaimPolicy: 'Delete',
      claimRef: { namespace, name: claimName },
      csi: { driver: 'disk.example.com', volumeHandle: `disk-${name}` },
      ...spec,
    },
    status: { phase },
  });
}

export function attachment(persistentVolumeName, nodeName, status = {}) {
  return object(
    'storage.k8s.io/v1',
    'VolumeAttachment',
    `csi-${persistentVolumeName}-${nodeName}`,
    {
      spec: { attacher: 'disk.example.com', nodeName, source: { persistentVolumeName } },
      status: { attached: true, ...status },
    },
  );
}

/** A deleted namespace, with these conditions True. */
export function namespace(name, complaints = {}, { spec, ...options } = {}) {
  const conditions = Object.entries(complaints).map(([type, message]) =>
    condition(`Namespace${type}`, 'True', { message }),
  );
  const status = { phase: 'Terminating', conditions };
  const raw = object('v1', 'Namespace', name, {
    spec: spec ?? { finalizers: ['kubernetes'] },
    status,
  });
  return deleted(raw, options);
}

export function apiService(
  name,
  servicePath,
  { reason = 'ServiceNotFound', minutes = 90, metadata } = {},
) {
  const [namespace, serviceName] = servicePath.split('/');
  const available = {
    reason,
    message: `${reason} at ${servicePath}`,
    lastTransitionTime: ago(minutes),
  };
  return object('apiregistration.k8s.io/v1', 'APIService', name, {
    metadata,
    spec: { service: { namespace, name: serviceName } },
    status: {
      conditions: [condition('Available', reason === 'Passed' ? 'True' : 'False', available)],
    },
  });
}

export function webhook(operations, more = {}) {
  return object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'policy', {
    webhooks: [
      {
        name: 'check.policy.example.com',
        clientConfig: { service: { namespace: 'policy', name: 'gate' } },
        rules: [{ operations, apiGroups: [''], resources: ['pods'] }],
        ...more,
      },
    ],
  });
}
