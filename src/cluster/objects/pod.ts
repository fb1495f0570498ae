import { z } from 'zod';
import {
  conditions,
  count,
  flag,
  labelSelector,
  listOf,
  nodeSelector,
  optional,
  present,
  section,
  text,
  textMap,
  texts,
} from './fields.ts';
import { defineKind } from './kind.ts';
import { kubeObject } from './object.ts';

const resources = section({ requests: textMap, limits: textMap });

// `env`, `command` and `args` can hold secrets, and are never kept.
const container = z.object({
  name: z.string(),
  image: text,
  restartPolicy: text,
  resources,
  ports: listOf(z.object({ containerPort: count, hostPort: count, hostIP: text, protocol: text })),
});
export type Container = z.output<typeof container>;

const podAffinityTerm = z.object({
  topologyKey: z.string(),
  labelSelector: optional(labelSelector),
  namespaceSelector: optional(labelSelector),
  namespaces: texts,
});
export type PodAffinityTerm = z.output<typeof podAffinityTerm>;

const podAffinity = optional(
  z.object({ requiredDuringSchedulingIgnoredDuringExecution: listOf(podAffinityTerm) }),
);

const toleration = z.object({ key: text, operator: text, value: text, effect: text });
export type Toleration = z.output<typeof toleration>;

const spreadConstraint = z.object({
  topologyKey: z.string(),
  maxSkew: z.number(),
  whenUnsatisfiable: text,
  labelSelector: optional(labelSelector),
  matchLabelKeys: texts,
  minDomains: count,
  nodeAffinityPolicy: text,
  nodeTaintsPolicy: text,
});
export type SpreadConstraint = z.output<typeof spreadConstraint>;

const volume = z.object({
  name: z.string(),
  persistentVolumeClaim: optional(z.object({ claimName: z.string() })),
  ephemeral: present,
  emptyDir: present,
  configMap: optional(z.object({ name: text, optional: flag })),
  secret: optional(z.object({ secretName: text, optional: flag })),
});

export const podSpec = section({
  nodeName: text,
  schedulerName: text,
  priority: count,
  priorityClassName: text,
  preemptionPolicy: text,
  restartPolicy: text,
  hostNetwork: flag,
  nodeSelector: textMap,
  affinity: optional(
    z.object({
      nodeAffinity: optional(
        z.object({ requiredDuringSchedulingIgnoredDuringExecution: optional(nodeSelector) }),
      ),
      podAffinity,
      podAntiAffinity: podAffinity,
    }),
  ),
  tolerations: listOf(toleration),
  topologySpreadConstraints: listOf(spreadConstraint),
  schedulingGates: listOf(z.object({ name: z.string() })),
  initContainers: listOf(container),
  containers: listOf(container),
  resources: optional(resources),
  overhead: textMap,
  volumes: listOf(volume),
  resourceClaims: listOf(z.object({ resourceClaimName: text, resourceClaimTemplateName: text })),
});
export type PodSpec = z.output<typeof podSpec>;

const containerState = optional(
  z.object({
    waiting: optional(z.object({ reason: text, message: text })),
    terminated: optional(
      z.object({ reason: text, message: text, exitCode: count, finishedAt: text }),
    ),
  }),
);

const containerStatus = z.object({
  name: z.string(),
  ready: flag,
  restartCount: count,
  state: containerState,
  lastState: containerState,
});
export type ContainerStatus = z.output<typeof containerStatus>;

export const Pods = defineKind({
  group: '',
  kind: 'Pod',
  hides: 'pods that cannot start or stop, and what holds a drain',
  schema: kubeObject.extend({
    spec: podSpec,
    status: section({
      phase: text,
      reason: text,
      message: text,
      startTime: text,
      nominatedNodeName: text,
      conditions,
      initContainerStatuses: listOf(containerStatus),
      containerStatuses: listOf(containerStatus),
    }),
  }),
});
export type Pod = z.output<typeof Pods.schema>;

export function isFinished(pod: Pod): boolean {
  return pod.status.phase === 'Succeeded' || pod.status.phase === 'Failed';
}
