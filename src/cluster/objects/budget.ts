import type { z } from 'zod';
import {
  conditions,
  count,
  intOrPercent,
  labelSelector,
  optional,
  section,
  text,
  textMap,
} from './fields.ts';
import { defineKind } from './kind.ts';
import { kubeObject } from './object.ts';

export const Budgets = defineKind({
  group: 'policy',
  kind: 'PodDisruptionBudget',
  hides: 'what blocks a drain',
  schema: kubeObject.extend({
    spec: section({
      minAvailable: intOrPercent,
      maxUnavailable: intOrPercent,
      selector: optional(labelSelector),
      unhealthyPodEvictionPolicy: text,
    }),
    status: section({
      observedGeneration: count,
      expectedPods: count,
      desiredHealthy: count,
      currentHealthy: count,
      disruptionsAllowed: count,
      disruptedPods: textMap,
      conditions,
    }),
  }),
});
export type Budget = z.output<typeof Budgets.schema>;

export const HorizontalAutoscalers = defineKind({
  group: 'autoscaling',
  kind: 'HorizontalPodAutoscaler',
  hides: "who sets a workload's replicas",
  addOn: true,
  perNamespace: true,
  schema: kubeObject.extend({
    spec: section({
      scaleTargetRef: section({ kind: text, name: text }),
      minReplicas: count,
      maxReplicas: count,
    }),
  }),
});
export type HorizontalAutoscaler = z.output<typeof HorizontalAutoscalers.schema>;
