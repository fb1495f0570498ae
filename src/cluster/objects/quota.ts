import { present, section, textMap, texts } from './fields.ts';
import { defineKind } from './kind.ts';
import { kubeObject } from './object.ts';

export const Quotas = defineKind({
  group: '',
  kind: 'ResourceQuota',
  hides: 'how much of a quota is in use',
  addOn: true,
  perNamespace: true,
  schema: kubeObject.extend({
    spec: section({ scopes: texts, scopeSelector: present }),
    status: section({ hard: textMap, used: textMap }),
  }),
});
