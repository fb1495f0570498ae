import { type Event, Events } from '../../cluster/objects/event.ts';
import { NodeClaims } from '../../cluster/objects/karpenter.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { eventsOf, groupBy, lastSeen, podsOn } from '../indexes.ts';
import { subjectOf } from '../owners.ts';

/** What Karpenter has said about one pod. */
export interface Account {
  /** Why it could plan no node, if that is its latest word. */
  refusal?: string;
  /** When it last refused, or 0. */
  refusedAt: number;
  /** The NodeClaims that it has meant the pod for since then, newest first. */
  nominated: string[];
  /** A node with no claim behind it, if its latest word is that the pod fits there. */
  existingNode?: string;
  /** The node that the newest of those claims has become. */
  claimedNode?: string;
}

/** The scheduler uses the reason FailedScheduling too. */
function isRefusal({ reason, message = '' }: Event): boolean {
  return reason === 'FailedScheduling' && message.startsWith('Failed to schedule pod');
}

/** The scheduler need not follow a nomination, so any replica may take the node that was made for one. */
function wentToSibling(claim: string | undefined, pod: Pod, snapshot: Snapshot): boolean {
  const node = snapshot.get(NodeClaims, claim)?.status.nodeName;
  return (
    node !== undefined &&
    podsOn(node, snapshot).some((other) => subjectOf(other) === subjectOf(pod))
  );
}

export function accountOf(pod: Pod, snapshot: Snapshot): Account {
  const events = eventsOf(pod, snapshot);
  const refusal = events.find(isRefusal);
  const refusedAt = refusal ? lastSeen(refusal) : 0;
  const told = events.filter(
    (event) => event.reason === 'Nominated' && lastSeen(event) >= refusedAt,
  );
  const nominations = told
    .map(({ message = '' }) => /nodeclaim\/([\w.-]+)/.exec(message)?.[1])
    .filter((claim) => !wentToSibling(claim, pod, snapshot));
  const names = nominations.filter((claim) => claim !== undefined);
  const words = refusal?.message?.replace(/^Failed to schedule pod, /, '');
  return {
    refusal: nominations.length > 0 ? undefined : words,
    refusedAt,
    nominated: [...new Set(names)],
    existingNode: /on: node\/([\w.-]+)/.exec(told[0]?.message ?? '')?.[1],
    claimedNode: /, node\/([\w.-]+)/.exec(told[0]?.message ?? '')?.[1],
  };
}

const POOL_NAME =
  /(?:nodepool|provisioner):? "([^"]+)"|karpenter\.sh\/nodepool In \[([^\] ]+)\]|NodePool=([\w.-]+)/;

export function poolNamedIn(refusal: string): string | undefined {
  return POOL_NAME.exec(refusal)?.slice(1).find(Boolean);
}

/** A refusal has a part for each pool. Since 1.5, not every part names its pool. */
export function partAbout(pool: string, refusal = ''): string {
  const parts = refusal.split('; ');
  const own = parts.filter((part) => poolNamedIn(part) === pool);
  return (own.length > 0 ? own : parts.filter((part) => !poolNamedIn(part))).join('; ');
}

export type Complaint = 'limits' | 'empty-pool' | 'topology' | 'size' | 'offering' | 'other';

const COMPLAINTS: readonly [Complaint, RegExp][] = [
  ['limits', /exceed (?:provisioner )?limits|limits have been exhausted/],
  ['empty-pool', /requirements filtered out all/],
  ['topology', /unsatisfiable topology constraint|incompatible volume requirements/],
  // "Which had enough resources … met the requirements" means that the allowed types are too small.
  [
    'size',
    /no instance type (?:has enough resources|had enough resources or|which had enough resources and|which met the scheduling requirements and the required offering had)/,
  ],
  ['offering', /no instance type/],
  ['other', /./],
];

/** Only a hint: a pool near its limit draws the same words as a request that no machine could hold. */
export function complaintIn(refusal: string): Complaint | undefined {
  return COMPLAINTS.find(([, words]) => words.test(refusal))?.[0];
}

/** A claim is named after its pool. */
export function poolOfClaimName(claim: string): string {
  return claim.replace(/-[a-z\d]+$/, '');
}

function claimEventsByPool(snapshot: Snapshot): Map<string, Event[]> {
  const events = snapshot
    .list(Events)
    .filter(({ involvedObject }) => involvedObject.kind === 'NodeClaim')
    .sort((a, b) => lastSeen(b) - lastSeen(a));
  return groupBy(events, ({ involvedObject }) => poolOfClaimName(involvedObject.name ?? ''));
}

/** Newest first. These outlive the claims, which Karpenter deletes as soon as it gives up on them. */
export function claimEventsOf(pool: string, snapshot: Snapshot): readonly Event[] {
  return snapshot.memo(claimEventsByPool).get(pool) ?? [];
}
