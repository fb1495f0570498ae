import type { Incident } from './incident.ts';

/** What matching needs to know of a root cause that a check found. */
export interface Candidate {
  key: string;
  subjects: readonly string[];
  overdue: boolean;
  quiet: boolean;
}

export interface Matches<C> {
  /** By incident id. */
  matched: Map<string, C>;
  /** By incident id: another incident's root cause now holds up this one's objects. */
  absorbed: Map<string, string>;
  unmatched: C[];
}

/**
 * Says which incident each root cause belongs to: the one with that cause, or else an open one about
 * the same workloads, since a cause that has moved one link on is still the same trouble.
 */
export function match<C extends Candidate>(
  candidates: readonly C[],
  incidents: readonly Incident[],
): Matches<C> {
  const matched = new Map<string, C>();
  const owners = new Map<C, string>();
  const live = candidates.filter(({ quiet }) => !quiet);
  const byKey = new Map(live.map((candidate) => [candidate.key, candidate]));
  const oldestFirst = incidents.toSorted((a, b) => a.openedAt - b.openedAt);
  const open = oldestFirst.filter(({ state }) => state === 'open');

  function pair(
    among: readonly Incident[],
    choicesFor: (incident: Incident) => (C | undefined)[],
  ): void {
    for (const incident of among.filter(({ id }) => !matched.has(id))) {
      const candidate = choicesFor(incident).find((choice) => choice && !owners.has(choice));
      if (!candidate) continue;
      matched.set(incident.id, candidate);
      owners.set(candidate, incident.id);
    }
  }
  function overlapping({ subjects }: Incident): C[] {
    const own = new Set(subjects);
    return live.filter((candidate) => candidate.subjects.some((subject) => own.has(subject)));
  }

  pair(open, ({ finding }) => [byKey.get(finding.key)]);
  pair(open, (incident) =>
    overlapping(incident).sort((a, b) => Number(b.overdue) - Number(a.overdue)),
  );
  pair(oldestFirst.filter(({ state }) => state !== 'open').reverse(), ({ keys }) =>
    keys.map((key) => byKey.get(key)).filter((candidate) => candidate?.overdue),
  );

  const absorbed = new Map<string, string>();
  for (const incident of open.filter(({ id }) => !matched.has(id))) {
    const [taken] = overlapping(incident);
    const owner = taken && owners.get(taken);
    if (owner) absorbed.set(incident.id, owner);
  }
  return { matched, absorbed, unmatched: live.filter((candidate) => !owners.has(candidate)) };
}
