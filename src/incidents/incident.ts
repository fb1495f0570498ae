import type { Finding } from '../assessment/finding.ts';
import type { Facets } from '../config/routes.ts';
import { SEVERITIES } from '../playbooks/schema.ts';
import type { Risk } from '../remedies/remedy.ts';
import type { Write } from '../remedies/writes/registry.ts';
import type { FORMAT } from './redis/database.ts';

/** A Slack user ID, and the name that Kubernetes Events show beside it. */
export interface Person {
  id: string;
  name?: string;
}

export interface Signature {
  by: Person;
  at: number;
}

export interface Approval extends Signature {
  /** The plan that was approved. */
  hash: string;
}

/** One attempt to carry out a plan, or to take one back. */
export interface Run {
  id: string;
  remedy: string;
  title: string;
  risk: Risk;
  hash: string;
  approvals: Signature[];
  /** The run that this one takes back. */
  undoes?: string;
  state:
    'queued' | 'applying' | 'watching' | 'fixed' | 'not-fixed' | 'undone' | 'refused' | 'failed';
  /** Why it was refused, or how it failed. */
  detail?: string;
  /** The worker that may write. A later worker takes over by replacing it. */
  worker?: string;
  guardsPassedAt?: number;
  /**
   * `intended` is stored before the request is sent, so after a crash it means "look first". `version`
   * is that of the object just before.
   */
  writes: { write: Write; state: 'planned' | 'intended' | 'made'; version?: string }[];
  undoable: boolean;
  /** Set while a temporary change is in force. */
  temporary?: { deadline?: number };
  restored?: boolean;
  clearsWithinMs?: number;
  appliedAt?: number;
}

export type Action =
  | 'opened'
  | 'reopened'
  | 'cause-changed'
  | 'resolved'
  | 'merged'
  | 'ignored'
  | 'unwatched'
  | 'blind'
  | 'sighted'
  | 'acknowledged'
  | 'snoozed'
  | 'woken'
  | 'reminded'
  | 'escalated'
  | 'approved'
  | 'denied'
  | 'offered-again'
  | 'value-entered'
  | 'undo-asked'
  | 'write-intended'
  | 'write-made'
  | 'write-needless'
  | 'applied'
  | 'fixed'
  | 'not-fixed'
  | 'undone'
  | 'restored'
  | 'refused'
  | 'failed'
  | 'event-failed';

/** A line of the incident's history. Each is also in the audit trail. */
export interface Entry {
  number: number;
  at: number;
  action: Action;
  text: string;
  by?: string[];
  lines?: string[];
  /** Not posted in the thread. */
  quiet?: boolean;
}

/** What a check saw of one root cause. */
export interface Sighting {
  /** With `stuck` cut to its first few hundred. */
  finding: Finding;
  stuckCount: number;
  subjects: string[];
  facets: Facets;
  links: { title: string; url: string }[];
}

/** Objects of one kind, named by `subjectOf` so that replaced pods still count. */
export interface AskedAbout {
  apiVersion: string;
  kind: string;
  subject: string;
}

export interface Incident extends Sighting {
  format: typeof FORMAT;
  id: string;
  /** Raised by every change, which is stored only if nobody else's came first. */
  version: number;
  cluster: string;
  state: 'open' | 'resolved' | 'merged' | 'ignored';
  mergedInto?: string;
  /** The root causes that it has had, newest last. */
  keys: string[];
  /** Set when a person opened it from `why`: the object that they asked about. */
  askedAbout?: AskedAbout;

  openedAt: number;
  /** The title that people were woken with. As it clears, lesser symptoms take its place. */
  openedAs: string;
  reopenedAt?: number;
  reopenings: number;
  sightedAt: number;
  /** The cause was not found, or gave way to one that is not overdue. Nothing is offered meanwhile. */
  clearing?: { since?: number };
  closedAt?: number;
  /** When the cause went. Resolving waits for more checks, and for long if it is flapping. */
  clearedAt?: number;
  /** The blind spots under which it was last seen. Only a new one can hide it. */
  seenDespite: string[];
  hidden?: { since: number; reason: string; told?: boolean };
  /** Its cluster has left the configuration. It stays open, for a check that may yet come. */
  unwatchedAt?: number;

  acknowledged?: Signature;
  snoozed?: Signature & { until: number };
  silence?: { id: string; by: string; until: number };
  nagged?: 'reminded' | 'escalated';

  /** By plan hash. `problem` is why the dry run failed. */
  previews: Record<string, { at: number; problem?: string }>;
  /** By remedy. */
  inputs: Record<string, string>;
  denials: Record<string, Signature>;
  rounds: Record<string, number>;
  /** Those still waiting for a second person. */
  approvals: Approval[];
  runs: Run[];
  history: Entry[];
}

const HISTORY_LIMIT = 200;

export function note(
  incident: Incident,
  at: number,
  action: Action,
  text: string,
  more: Pick<Entry, 'by' | 'lines' | 'quiet'> = {},
): void {
  const { history } = incident;
  history.push({ number: (history.at(-1)?.number ?? 0) + 1, at, action, text, ...more });
  // The first entry says how it began, and the audit trail still has the rest.
  if (history.length > HISTORY_LIMIT) history.splice(1, 1);
}

/** Open, and in a cluster that is checked. */
export function isFollowed({ state, unwatchedAt }: Incident): boolean {
  return state === 'open' && unwatchedAt === undefined;
}

export function isActive({ state }: Run): boolean {
  return state === 'queued' || state === 'applying';
}

export function madeWrites({ writes }: Run): Write[] {
  return writes.filter(({ state }) => state === 'made').map(({ write }) => write);
}

export function approverIds({ approvals }: Run): string[] {
  return approvals.map(({ by }) => by.id);
}

/** Most severe first, then oldest first. */
export function bySeverity({ finding: a }: Incident, { finding: b }: Incident): number {
  return (
    SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
    a.since.localeCompare(b.since)
  );
}
