import { createHash } from 'node:crypto';
import { podTemplate, type PodOptions } from '../../sandbox/cluster/builders.ts';
import { type Fields, type KubeObject, ref, timestamp } from '../../sandbox/cluster/objects.ts';

export const LONG_AGO = timestamp(6 * 60);

export function digest(text: string, length: number): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}

export function condition(type: string, status: string, more: Fields = {}): Fields {
  return { type, status, lastTransitionTime: LONG_AGO, ...more };
}

export interface WorkloadOptions extends PodOptions {
  /** The node of each replica. One without is Pending. */
  nodes: (string | undefined)[];
  /** What the scheduler says of those. */
  refusal?: string;
  /** How many pods its budget lets go. Without this it has none. */
  maxUnavailable?: number;
}

/** A Deployment with its ReplicaSet, budget and pods, each as large as real ones are. */
export function* workload(path: string, options: WorkloadOptions): Generator<KubeObject> {
  const { nodes, maxUnavailable } = options;
  const deployment = ref('apps/v1', 'Deployment', path);
  const { name, namespace } = deployment.metadata;
  const hash = digest(path, 10);
  const template = templateOf(name, options);
  const selector = { matchLabels: { app: name } };
  const replicas = nodes.length;
  const ready = nodes.filter(Boolean).length;
  const spec = { replicas, selector, template };
  const status = {
    observedGeneration: 1,
    replicas,
    readyReplicas: ready,
    availableReplicas: ready,
  };
  yield { ...deployment, spec, status: { ...status, updatedReplicas: replicas } };

  const labels = { ...template.metadata.labels, 'pod-template-hash': hash };
  const ownedBy = (kind: string, owner: string): Fields => ({
    namespace,
    labels,
    ownerReferences: [{ apiVersion: 'apps/v1', kind, name: owner, controller: true }],
  });
  const set = `${name}-${hash}`;
  const metadata = { name: set, ...ownedBy('Deployment', name) };
  yield { apiVersion: 'apps/v1', kind: 'ReplicaSet', metadata, spec, status };

  if (maxUnavailable !== undefined) {
    yield {
      ...ref('policy/v1', 'PodDisruptionBudget', path),
      spec: { maxUnavailable, selector },
      status: {
        observedGeneration: 1,
        expectedPods: replicas,
        currentHealthy: ready,
        desiredHealthy: replicas - maxUnavailable,
        disruptionsAllowed: Math.max(0, ready - replicas + maxUnavailable),
      },
    };
  }

  for (const [at, nodeName] of nodes.entries()) {
    const pod = `${set}-${digest(`${set}${at}`, 4)}${at}`;
    yield {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { ...template.metadata, name: pod, ...ownedBy('ReplicaSet', set) },
      spec: { ...template.spec, nodeName },
      status: nodeName ? running(pod, template.spec) : pending(options.refusal),
    };
  }
}

function templateOf(name: string, options: PodOptions): { metadata: Fields; spec: Fields } {
  const container = {
    env: Array.from({ length: 10 }, (_, at) => ({
      name: `OPTION_${at}`,
      value: digest(name + at, 20),
    })),
    ports: [{ name: 'http', containerPort: 8080, protocol: 'TCP' }],
    readinessProbe: { httpGet: { path: '/healthz', port: 'http' } },
    volumeMounts: [{ name: 'settings', mountPath: '/etc/settings', readOnly: true }],
  };
  const patient = ['not-ready', 'unreachable'].map((state) => ({
    key: `node.kubernetes.io/${state}`,
    operator: 'Exists',
    effect: 'NoExecute',
    tolerationSeconds: 300,
  }));
  const template = podTemplate(name, {
    requests: { cpu: '50m', memory: '128Mi' },
    annotations: { 'checksum/settings': digest(name, 64), 'prometheus.io/scrape': 'true' },
    ...options,
    container,
    spec: {
      volumes: [{ name: 'settings', configMap: { name } }],
      tolerations: patient,
      ...options.spec,
    },
  });
  template.spec.containers.push({
    name: 'mesh',
    image: 'registry.example.com/mesh:2.4',
    args: ['proxy', '--log-level=warning'],
    resources: { requests: { cpu: '50m', memory: '64Mi' }, limits: { memory: '128Mi' } },
  });
  return template;
}

function running(pod: string, spec: Fields): Fields {
  const types = ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady'];
  return {
    phase: 'Running',
    startTime: LONG_AGO,
    conditions: [...types, 'PodScheduled'].map((type) => condition(type, 'True')),
    containerStatuses: spec.containers.map(({ name, image }: Fields) => ({
      name,
      image,
      imageID: `${image}@sha256:${digest(image, 64)}`,
      containerID: `containerd://${digest(pod + name, 64)}`,
      ready: true,
      started: true,
      restartCount: 0,
      state: { running: { startedAt: LONG_AGO } },
    })),
  };
}

export function pending(message?: string, lastTransitionTime = LONG_AGO): Fields {
  const refused = { reason: 'Unschedulable', message, lastTransitionTime };
  return { phase: 'Pending', conditions: [condition('PodScheduled', 'False', refused)] };
}
