import { z } from 'zod';
import { conditions, listOf, section, text } from './fields.ts';
import { defineKind } from './kind.ts';
import { kubeObject } from './object.ts';

export const ClusterVersions = defineKind({
  group: 'config.openshift.io',
  kind: 'ClusterVersion',
  hides: 'stalled OpenShift upgrades',
  addOn: true,
  schema: kubeObject.extend({
    spec: section({ desiredUpdate: section({ version: text }) }),
    status: section({
      conditions,
      desired: section({ version: text }),
      history: listOf(z.object({ state: text, version: text, startedTime: text })),
    }),
  }),
});
export type ClusterVersion = z.output<typeof ClusterVersions.schema>;
