import type { Kind } from '../cluster/objects/kind.ts';
import type { KubeObject } from '../cluster/objects/object.ts';
import type { Snapshot } from '../cluster/snapshot.ts';

/** What a playbook's words are filled in from. Null and undefined both mean unknown. */
export type Fact = string | number | boolean | null | undefined | readonly Fact[] | Facts;
export interface Facts {
  readonly [name: string]: Fact;
}

/** Answers "what are you waiting for?". Undefined means that the object is not waiting. */
export type Explainer<T extends KubeObject = KubeObject> = (
  object: T,
  snapshot: Snapshot,
) => Blocker | undefined;

/** An object to question next. */
export interface Lead {
  object: KubeObject;
  /** Given when the object is in another cluster. */
  snapshot?: Snapshot;
  /** Given to ask a particular question, such as "why can you not be evicted?". */
  explain?: Explainer;
}

export interface Blocker {
  /** An entry under `causes` in a playbook. A link without one adds nothing but its object. */
  cause?: string;
  facts: Facts;
  next?: Lead;
  /**
   * Chains with the same cause and root are one incident. The default is the object's workload;
   * give a root when the cause is wider than the object, such as a label that no node has.
   */
  root?: string;
  /** When this cause began, where its playbook entry has a waiting time of its own. */
  since?: string;
  /** Other objects that this link holds up. */
  alsoStuck?: readonly KubeObject[];
}

/** A final cause. */
export function because(
  cause: string,
  facts: Facts = {},
  more: Pick<Blocker, 'root' | 'since' | 'alsoStuck'> = {},
): Blocker {
  return { cause, facts, ...more };
}

/**
 * A pointer to the next object. With a `reason`, this link has words, steps and remedies of its
 * own, and is the root if the next object turns out not to be waiting for anything.
 */
export function waitingOn<T extends KubeObject>(
  object: T,
  how: { reason?: Blocker; explain?: Explainer<T>; snapshot?: Snapshot } = {},
): Blocker {
  const explain = how.explain as Explainer | undefined;
  return { facts: {}, ...how.reason, next: { object, explain, snapshot: how.snapshot } };
}

/** An object that is waiting. Its playbook says how long it may wait before that is an incident. */
export interface Symptom extends Lead {
  /** An entry under `symptoms` in a playbook. */
  id: string;
  since: string | undefined;
  /** For the title. */
  facts?: Facts;
}

export function symptom<T extends KubeObject>(
  id: string,
  object: T,
  since: string | undefined,
  more: { explain?: Explainer<T>; facts?: Facts } = {},
): Symptom {
  return { id, object, since, facts: more.facts, explain: more.explain as Explainer | undefined };
}

export type Detector = (snapshot: Snapshot) => Symptom[];

export interface KindExplainer {
  kind: Kind;
  explain: Explainer;
}

export function explains<T extends KubeObject>(
  kind: Kind<T>,
  explain: Explainer<T>,
): KindExplainer {
  return { kind, explain: explain as Explainer };
}

/** One family of incidents: how they are noticed, and how their objects are questioned. */
export interface Family {
  detectors: readonly Detector[];
  explainers: readonly KindExplainer[];
  /** Asked about an object of any kind for which no explainer had an answer. */
  lastResort?: Explainer;
}
