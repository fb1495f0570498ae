import type { Kind } from '../cluster/objects/kind.ts';
import type { KubeObject } from '../cluster/objects/object.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import type { Chain, Link } from '../diagnosis/chain.ts';
import type { Change } from './writes/fields.ts';
import type { Write } from './writes/registry.ts';
import type { Target } from './writes/write.ts';

export const RISKS = ['low', 'medium', 'high'] as const;
export type Risk = (typeof RISKS)[number];

/** A value that the approver confirms or edits. */
export interface Input {
  label: string;
  value: string;
  multiline?: boolean;
}

/** Everything that a remedy would do, as data. */
export interface Plan {
  /** The change, with real names: "Add the label to master-0 and master-1". */
  title: string;
  /** What will be true afterwards, and what it costs. */
  effect: string;
  writes: Write[];
  /** For high risk: what each approver must confirm because the API cannot show it. */
  attest?: string;
  /** For high risk: the name that each approver types, where it is not the first write's target. */
  confirmName?: string;
  input?: Input;
  /** The patches are taken back when the remedy's `isOver` says so, or after `forMs`. */
  temporary?: { subject: string; forMs?: number };
  /** Set when putting the old values back would not undo what they caused. */
  irreversible?: boolean;
  /** How long the incident may take to clear afterwards. */
  clearsWithinMs?: number;
}

export interface Refusal {
  refused: string;
  /** Given when another value would do, so that the approver can enter one. */
  input?: Input;
}

export function refuse(refused: string, input?: Input): Refusal {
  return { refused, input };
}

export interface Situation {
  /** The link whose playbook entry offers the remedy. */
  link: Link;
  /** The cluster that `link.object` is in. */
  snapshot: Snapshot;
  chain: Chain;
  /** Every object that the incident holds up. */
  stuck: readonly KubeObject[];
  /** What the approver typed in place of the plan's `input`. Untrusted. */
  input?: string;
  /** How many times this remedy was applied to this incident before. */
  earlierRuns: number;
}

export interface Remedy {
  id: string;
  risk: Risk;
  /** Without names; shown when the remedy is refused, and in lists. */
  title: string;
  /** The rights that its writes need. The write role is derived from these. */
  needs: readonly { kind: Kind; verb: 'patch' | 'delete' | 'create'; subresource?: string }[];
  /** Pure. Undefined when the remedy has nothing to do with the situation. */
  plan(situation: Situation): Plan | Refusal | undefined;
  /** For a temporary plan: whether the need for it has passed. Unknown is not over. */
  isOver?(subject: string, snapshot: Snapshot): boolean;
  /**
   * For a temporary plan: whether it could have made this change. Anyone who may annotate an object
   * can leave a note on it, so nothing else is ever restored.
   */
  couldMake?(change: Change, on: Target, note: { subject: string; deadline?: string }): boolean;
}

/** The most characters that a Slack dialog takes as a value. */
export const INPUT_LIMIT = 3000;
