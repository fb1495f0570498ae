import type { z } from 'zod';
import {
  conditions,
  count,
  flag,
  labelSelector,
  optional,
  section,
  text,
  textMap,
} from './fields.ts';
import { defineKind, type Kind } from './kind.ts';
import { kubeObject } from './object.ts';
import { otherKind } from './other.ts';
import { podSpec } from './pod.ts';

/** The controllers of pods differ little in what diagnosis needs, so they share one schema. */
const workload = kubeObject.extend({
  spec: section({
    replicas: count,
    paused: flag,
    suspend: flag,
    updateStrategy: section({ type: text, rollingUpdate: section({ partition: count }) }),
    strategy: section({ type: text }),
    selector: optional(labelSelector),
    template: section({ metadata: section({ labels: textMap }), spec: podSpec }),
  }),
  status: section({
    observedGeneration: count,
    replicas: count,
    readyReplicas: count,
    updatedReplicas: count,
    conditions,
    startTime: text,
    currentRevision: text,
    updateRevision: text,
    desiredNumberScheduled: count,
    currentNumberScheduled: count,
    updatedNumberScheduled: count,
    active: count,
  }),
});
export type Workload = z.output<typeof workload>;

function workloadKind(group: string, kind: string, perNamespace = false): Kind<Workload> {
  const hides = `${kind}s that cannot make their pods`;
  return defineKind({ group, kind, hides, perNamespace, schema: workload });
}

export const Deployments = workloadKind('apps', 'Deployment');
export const ReplicaSets = workloadKind('apps', 'ReplicaSet', true);
export const StatefulSets = workloadKind('apps', 'StatefulSet');
export const DaemonSets = workloadKind('apps', 'DaemonSet');
export const Jobs = workloadKind('batch', 'Job');

export const workloadKinds = [Deployments, ReplicaSets, StatefulSets, DaemonSets, Jobs];

export const CronJobs = {
  ...otherKind('batch', 'CronJob'),
  hides: 'their annotations',
  perNamespace: false,
};
