import type { z } from 'zod';
import { count, section, text } from './fields.ts';
import { defineKind } from './kind.ts';
import { kubeObject } from './object.ts';

export const Events = defineKind({
  group: '',
  kind: 'Event',
  hides: 'what controllers and kubelets reported',
  schema: kubeObject.extend({
    involvedObject: section({ kind: text, namespace: text, name: text, uid: text }),
    type: text,
    reason: text,
    message: text,
    count,
    source: section({ component: text }),
    reportingComponent: text,
    eventTime: text,
    firstTimestamp: text,
    lastTimestamp: text,
    series: section({ count, lastObservedTime: text }),
  }),
});
export type Event = z.output<typeof Events.schema>;
