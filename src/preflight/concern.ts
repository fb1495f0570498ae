import type { Node } from '../cluster/objects/node.ts';
import type { KubeObject } from '../cluster/objects/object.ts';
import type { Pod } from '../cluster/objects/pod.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import type { Blocker } from '../diagnosis/blocker.ts';
import { SEVERITIES, type Severity } from '../playbooks/schema.ts';

/** Something that a preflight has found, before it is put into words. */
export interface Concern {
  /** `critical` will get stuck, `warning` does harm or may get stuck, and `info` is good to know. */
  severity: Severity;
  /** Concerns with the same title are one, on whichever nodes they are found. */
  title: string;
  /** Where its chain starts. */
  object: KubeObject;
  /** Given the pods that it touches on all nodes. */
  explain: (snapshot: Snapshot, pods: readonly Pod[]) => Blocker | undefined;
  /** It is so now, and is only a warning if it began too recently to be an incident. */
  mayPass?: boolean;
  nodes: Node[];
  pods: Pod[];
}

/** A concern about an object that no drain touches. */
export function concernAbout(
  object: KubeObject,
  severity: Severity,
  title: string,
  explain: Concern['explain'],
): Concern {
  return { severity, title, object, explain, nodes: [], pods: [] };
}

export function nameOf({ metadata }: KubeObject): string {
  return metadata.namespace ? `${metadata.namespace}/${metadata.name}` : metadata.name;
}

export function bySeverity(a: { severity: Severity }, b: { severity: Severity }): number {
  return SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);
}

/** Merges concerns as they are found, so that only one simulated drain is kept for each. */
export class Concerns {
  readonly #byTitle = new Map<string, Concern>();

  add(concern: Concern): void {
    const known = this.#byTitle.get(concern.title);
    if (!known) {
      // The lists grow, and the concern's explanation may still hold the first ones.
      this.#byTitle.set(concern.title, {
        ...concern,
        nodes: [...concern.nodes],
        pods: [...concern.pods],
      });
      return;
    }
    const { nodes, pods } = known;
    nodes.push(...concern.nodes.filter((node) => node !== nodes.at(-1)));
    pods.push(...concern.pods);
    if (bySeverity(concern, known) < 0) Object.assign(known, concern, { nodes, pods });
  }

  list(): Concern[] {
    return [...this.#byTitle.values()];
  }
}
