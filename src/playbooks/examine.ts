import { refOf } from '../cluster/objects/object.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import type { Steps } from '../cluster/turns.ts';
import type { Symptom } from '../diagnosis/blocker.ts';
import { type Chain, follow, type Link } from '../diagnosis/chain.ts';
import { groupBy } from '../diagnosis/indexes.ts';
import { isMarked } from '../diagnosis/marks.ts';
import { subjectOf } from '../diagnosis/owners.ts';
import { messageOf } from '../errors.ts';
import { tame } from '../text/untrusted.ts';
import type { Library } from './library.ts';
import { SEVERITIES, type Severity } from './schema.ts';

const IGNORE_ANNOTATION = 'unstick.io/ignore';

/** The symptom that stands for a person's question. It is never overdue by itself. */
export const ASKED = 'asked';

export interface Rules {
  library: Library;
  /** Replaces every waiting time. */
  stuckAfterMs?: number;
}

/** A symptom, followed to its root. */
export interface Trace extends Chain {
  symptom: Symptom;
  severity: Severity;
  sinceMs: number;
  /** When it becomes overdue, if nothing changes. */
  dueMs: number;
  overdue: boolean;
}

/** Everything that waits on one root cause. */
export interface Group {
  key: string;
  /** The one that the card tells: overdue, most severe, longest. */
  lead: Trace;
  traces: Trace[];
  overdue: boolean;
  /** The cause is normal however long it lasts. */
  quiet: boolean;
  /** What is held up, named so as to outlast the replacement of pods. */
  subjects: string[];
}

/** For `snapshot.memo`: what `examine` found waiting, and left out for an annotation or a setting. */
export function ignoredSubjects(): Set<string> {
  return new Set();
}

/** Finds what is waiting, overdue or not, and groups it by root cause. `asked` adds people's questions. */
export function* examine(
  snapshot: Snapshot,
  rules: Rules,
  asked: readonly Symptom[] = [],
): Steps<Group[]> {
  const { library } = rules;
  for (const [id, fault] of library.faults) snapshot.noteBlindSpot(FAULT + id, fault);
  const noticed: Symptom[] = [];
  for (const detect of library.detectors) {
    for (const symptom of contained(snapshot, detect.name, () => detect(snapshot)) ?? []) {
      const { object } = symptom;
      if (!isMarked(object, IGNORE_ANNOTATION, snapshot)) noticed.push(symptom);
      else snapshot.memo(ignoredSubjects).add(subjectOf(object));
    }
  }

  const traces: Trace[] = [];
  for (const symptom of [...noticed, ...asked]) {
    yield;
    const found = contained(snapshot, refOf(symptom.object), () => trace(symptom, snapshot, rules));
    if (found) traces.push(found);
  }
  return grouped(traces, library);
}

function grouped(traces: Trace[], library: Library): Group[] {
  const rank = ({ severity }: Trace): number => SEVERITIES.indexOf(severity);
  const leadFirst = (a: Trace, b: Trace): number =>
    Number(b.overdue) - Number(a.overdue) ||
    rank(a) - rank(b) ||
    b.links.length - a.links.length ||
    a.sinceMs - b.sinceMs ||
    (refOf(a.symptom.object) < refOf(b.symptom.object) ? -1 : 1);

  return [...groupBy(traces.sort(leadFirst), ({ key }) => key)].map(([key, members]) => {
    const lead = members[0] as Trace;
    const subjects = [...new Set(members.map(({ symptom }) => subjectOf(symptom.object)))];
    const { quiet } = library.cause(lead.root.cause);
    return { key, lead, traces: members, overdue: lead.overdue, quiet, subjects };
  });
}

export function trace(
  symptom: Symptom,
  snapshot: Snapshot,
  { library, stuckAfterMs }: Rules,
): Trace | undefined {
  const entry = library.symptom(symptom.id);
  const switchedOff = (): undefined =>
    void snapshot.memo(ignoredSubjects).add(subjectOf(symptom.object));
  if (!entry.playbook.enabled) return switchedOff();
  const chain = follow(symptom, snapshot);
  if (!chain) return undefined;
  const cause = library.cause(chain.root.cause);
  if (!cause.playbook.enabled) return switchedOff();
  // A card names the playbook of its root, so a team's settings for that one come first.
  const { for: waitMs = entry.for, severity = entry.severity } = cause.playbook.overrides;
  const sinceMs =
    Date.parse(symptom.since ?? symptom.object.metadata.creationTimestamp ?? '') || snapshot.now;
  const endOf = (from: number, limit: number): number => {
    const wait = stuckAfterMs ?? limit;
    // Even what a fast clock dates in the future has waited for no time.
    return wait === 0 ? -Infinity : from + wait;
  };

  // A link above the root may know that things were still moving a moment ago.
  const endOfLink = (link: Link): number => {
    const limit =
      link.cause && (link.since || link === chain.root) ? library.cause(link.cause).for : undefined;
    return limit === undefined ? -Infinity : endOf(Date.parse(link.since ?? '') || sinceMs, limit);
  };

  const isNeverDue = cause.quiet || symptom.id === ASKED;
  const dueMs = isNeverDue
    ? Infinity
    : Math.max(endOf(sinceMs, waitMs), ...chain.links.map(endOfLink));
  return { ...chain, symptom, severity, sinceMs, dueMs, overdue: snapshot.now >= dueMs };
}

/** The start of the key of a blind spot that is the program's or a playbook's fault. */
export const FAULT = 'fault: ';

/** One odd object must not fail a whole check, nor pass for healthy. */
export function contained<T>(snapshot: Snapshot, subject: string, work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    const line = `Diagnosis failed on ${subject}: ${messageOf(error)}`;
    snapshot.noteBlindSpot(FAULT + subject, tame(line, 300));
    return undefined;
  }
}
