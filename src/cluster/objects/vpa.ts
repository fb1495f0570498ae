import { z } from 'zod';
import { listOf, optional, section, text, textMap, writtenQuantities } from './fields.ts';
import { defineKind } from './kind.ts';
import { kubeObject } from './object.ts';

export const VerticalAutoscalers = defineKind({
  group: 'autoscaling.k8s.io',
  kind: 'VerticalPodAutoscaler',
  hides: 'where an impossible request came from',
  addOn: true,
  schema: kubeObject.extend({
    spec: section({
      targetRef: section({ kind: text, name: text }),
      updatePolicy: section({ updateMode: text }),
      // Policies hold no secrets, and are kept whole so that a patch can name them exactly.
      resourcePolicy: optional(
        z.object({
          containerPolicies: listOf(
            z.looseObject({
              containerName: text,
              mode: text,
              minAllowed: optional(writtenQuantities),
              maxAllowed: optional(writtenQuantities),
            }),
          ),
        }),
      ),
    }),
    status: section({
      recommendation: section({
        containerRecommendations: listOf(z.object({ containerName: text, target: textMap })),
      }),
    }),
  }),
});
export type VerticalAutoscaler = z.output<typeof VerticalAutoscalers.schema>;
