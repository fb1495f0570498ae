import { healthyConditions } from './nodes.ts';
import { ref, type Fields, type KubeObject } from './objects.ts';
import { BEHAVIOUR_ANNOTATION, type Behaviour } from './pod-behaviour.ts';

export interface NodeOptions {
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  taints?: Fields[];
  /** Keeps the node for one incident: only pods with the same `pool` land on it. */
  pool?: string;
  cpu?: string;
  memory?: string;
  pods?: number;
  kubeletVersion?: string;
  spec?: Fields;
}

export interface PodOptions {
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  image?: string;
  behaviour?: Behaviour;
  requests?: Record<string, string>;
  /** Keeps the pod to the nodes of this pool. */
  pool?: string;
  /** Further fields of the container, and of the pod's spec. */
  container?: Fields;
  spec?: Fields;
}

const POOL = 'sandbox.example.com/pool';

export function namespace(name: string): KubeObject {
  return ref('v1', 'Namespace', name);
}

/** A Ready node. */
export function node(name: string, options: NodeOptions = {}): KubeObject {
  const { pool, taints = [], cpu = '4', memory = '16Gi', pods = 110 } = options;
  const capacity = { cpu, memory, pods: String(pods) };
  const labels = {
    'kubernetes.io/hostname': name,
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': 'amd64',
    [POOL]: pool,
    ...options.labels,
  };
  const poolTaints = pool ? [{ key: POOL, value: pool, effect: 'NoSchedule' }] : [];
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels, annotations: options.annotations },
    spec: { taints: [...taints, ...poolTaints], ...options.spec },
    status: {
      capacity,
      allocatable: capacity,
      conditions: healthyConditions(),
      addresses: [{ type: 'Hostname', address: name }],
      nodeInfo: {
        kubeletVersion: options.kubeletVersion ?? 'v1.34.3',
        operatingSystem: 'linux',
        architecture: 'amd64',
      },
    },
  };
}

/** The `template` of any workload, labelled `app: <name>`. */
export function podTemplate(
  name: string,
  options: PodOptions = {},
): { metadata: Fields; spec: Fields } {
  const { pool, requests, image = `registry.example.com/${name}:1.0` } = options;
  const poolTolerations = pool ? [{ key: POOL, value: pool, effect: 'NoSchedule' }] : [];
  return {
    metadata: {
      labels: { app: name, ...options.labels },
      annotations: { [BEHAVIOUR_ANNOTATION]: options.behaviour, ...options.annotations },
    },
    spec: {
      containers: [{ name: 'main', image, resources: { requests }, ...options.container }],
      ...options.spec,
      nodeSelector: { [POOL]: pool, ...options.spec?.nodeSelector },
      tolerations: [...poolTolerations, ...(options.spec?.tolerations ?? [])],
    },
  };
}

/** `path` is `namespace/name`, or a name in the default namespace. */
export function pod(path: string, options: PodOptions = {}): KubeObject {
  const target = ref('v1', 'Pod', path);
  const { metadata, spec } = podTemplate(target.metadata.name, options);
  return { ...target, metadata: { ...target.metadata, ...metadata }, spec };
}

export function deployment(
  path: string,
  options: PodOptions & { replicas?: number } = {},
): KubeObject {
  const target = ref('apps/v1', 'Deployment', path);
  const template = podTemplate(target.metadata.name, options);
  const selector = { matchLabels: { app: template.metadata.labels.app } };
  return { ...target, spec: { replicas: options.replicas ?? 1, selector, template } };
}
