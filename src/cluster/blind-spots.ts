import { tame } from '../text/untrusted.ts';

/** The key of the blind spot that covers a whole cluster. */
export const UNREACHABLE = 'unreachable';

const LINE_LIMIT = 600;
/** A blind spot in a workload cluster belongs to the namespace of its Cluster object. */
const WITHIN_NAMESPACE = /^(?:Workload cluster|Namespace) ([^/]+)\//;

export interface Place {
  /** A workload cluster, as its Cluster object's `namespace/name`. */
  cluster?: string;
  namespace?: string;
}

/** By what cannot be seen, the line that says so. */
export class BlindSpots extends Map<string, string> {
  readonly #inNamespaces = new Map<string, string>();

  note(key: string, line: string, { cluster, namespace }: Place): void {
    const where = cluster ? `Workload cluster ${cluster}: ` : '';
    const tamed = tame(where + line, LINE_LIMIT);
    this.set(where + key, tamed);
    if (namespace) this.#inNamespaces.set(`${where}Namespace ${namespace}/${key}`, tamed);
  }

  /** People are told once about a kind. Here it also has a key for each namespace that it failed in. */
  inDetail(): Map<string, string> {
    return new Map([...this, ...this.#inNamespaces]);
  }
}

/** The namespace to which the key of a blind spot is confined, if any. */
export function namespaceIn(key: string): string | undefined {
  return WITHIN_NAMESPACE.exec(key)?.[1];
}
