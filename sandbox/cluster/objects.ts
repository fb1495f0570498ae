// oxlint-disable-next-line typescript/no-explicit-any -- tests and simulators reach into any kind
export type Fields = Record<string, any>;

/** Any Kubernetes object. An object also serves as a reference to itself. */
export interface KubeObject extends Fields {
  apiVersion: string;
  kind: string;
  metadata: Fields;
}

/** `ref('v1', 'Pod', 'shop/web')` or `ref('v1', 'Node', 'worker-1')`. */
export function ref(apiVersion: string, kind: string, path: string): KubeObject {
  const [name, namespace] = path.split('/').reverse();
  return { apiVersion, kind, metadata: { name, namespace } };
}

/** A time as Kubernetes writes it, in whole seconds. */
export function timestamp(minutesAgo = 0): string {
  return new Date(Date.now() - minutesAgo * 60_000).toISOString().replace(/\.\d+Z$/, 'Z');
}

export function conditionOf(object: KubeObject, type: string): Fields | undefined {
  return object.status?.conditions?.find((condition: Fields) => condition.type === type);
}

export function isTrue(object: KubeObject, type: string): boolean {
  return conditionOf(object, type)?.status === 'True';
}

/** The object's conditions with these replaced. A transition time moves only with its status. */
export function withConditions(object: KubeObject, ...changes: Fields[]): Fields[] {
  const kept = (object.status?.conditions ?? []).filter(
    (condition: Fields) => !changes.some(({ type }) => type === condition.type),
  );
  const changed = changes.map((change) => {
    const before = conditionOf(object, change.type);
    const since = before?.status === change.status ? before?.lastTransitionTime : undefined;
    return { lastTransitionTime: since ?? timestamp(), ...change };
  });
  return [...kept, ...changed];
}
