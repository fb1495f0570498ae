import type { z } from 'zod';
import { conditions, section, text, texts } from './fields.ts';
import { defineKind } from './kind.ts';
import { kubeObject } from './object.ts';

export const Namespaces = defineKind({
  group: '',
  kind: 'Namespace',
  hides: 'namespaces stuck in Terminating, and annotations set on namespaces',
  schema: kubeObject.extend({
    spec: section({ finalizers: texts }),
    status: section({ phase: text, conditions }),
  }),
});
export type Namespace = z.output<typeof Namespaces.schema>;
