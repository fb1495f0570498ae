import { pluralOf } from '../cluster/dump-source.ts';
import type { Kind } from '../cluster/objects/kind.ts';

/** Leave to do something with one resource. */
export interface Right {
  group: string;
  /** A plural, `plural/subresource`, or `*`. */
  resource: string;
  verbs: readonly string[];
  /** Only the object of this name. */
  name?: string;
  /** Where it is used, if in one namespace only. */
  namespace?: string;
  /** Set when `resource` is derived from a kind, so that a live cluster can be asked about it. */
  kind?: Kind;
}

/** As RBAC spells it. */
export interface Rule {
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[];
  verbs: string[];
}

export function rightTo(verbs: readonly string[], kind: Kind, subresource?: string): Right {
  const resource = pluralOf(kind.kind) + (subresource ? `/${subresource}` : '');
  return { group: kind.group, resource, verbs, kind, ...kind.only };
}

/** `name` is as kubectl takes it: `configmaps`, `widgets.example.com`, and also `*.example.com`. */
export function rightNamed(verbs: readonly string[], name: string): Right {
  const [resource = '', ...group] = name.split('.');
  return { group: group.join('.'), resource, verbs };
}

export function nameOf({ resource, group }: Right): string {
  return group ? `${resource}.${group}` : resource;
}

/** A list of Secrets holds their data, and RBAC cannot limit it to their metadata. */
export function coversSecrets({ group, resource }: Right): boolean {
  return ['', '*'].includes(group) && ['secrets', '*'].includes(resource);
}

/** The fewest rules that give exactly these rights, in a steady order. */
export function rulesFor(rights: readonly Right[]): Rule[] {
  const merged = new Map<string, Right>();
  for (const right of rights) {
    const key = [right.group, right.resource, right.name].join(' ');
    const verbs = new Set([...(merged.get(key)?.verbs ?? []), ...right.verbs]);
    merged.set(key, { ...right, verbs: [...verbs].sort() });
  }

  const rules = new Map<string, Rule>();
  const sorted = [...merged].sort(([a], [b]) => (a < b ? -1 : 1));
  for (const [, { group, resource, verbs, name }] of sorted) {
    const key = [group, verbs, name].join(' ');
    rules.set(key, {
      apiGroups: [group],
      resources: [...(rules.get(key)?.resources ?? []), resource],
      ...(name && { resourceNames: [name] }),
      verbs: [...verbs],
    });
  }
  return [...rules.values()];
}
