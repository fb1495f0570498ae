import type { Snapshot } from '../cluster/snapshot.ts';
import { inOneGo } from '../cluster/turns.ts';
import { contained, examine, type Group, type Rules } from '../playbooks/examine.ts';
import { type Finding, findingOf } from './finding.ts';

export interface Report {
  findings: Finding[];
  /** How many objects are waiting, but not yet for too long. */
  waiting: number;
  blindSpots: string[];
}

/** Everything that is stuck, most severe first. */
export function reportOn(snapshot: Snapshot, rules: Rules, namespace?: string): Report {
  const groups = inOneGo(examine(snapshot, rules)).filter(
    (group) => !namespace || touches(group, namespace),
  );
  const findings = groups
    .filter(({ overdue }) => overdue)
    .flatMap(
      (group) => contained(snapshot, group.key, () => findingOf(group, rules.library)) ?? [],
    );
  const waiting = groups
    .filter(({ overdue, quiet }) => !overdue && !quiet)
    .reduce((sum, { traces }) => sum + traces.length, 0);
  return { findings, waiting, blindSpots: [...snapshot.blindSpots.values()] };
}

function touches({ traces }: Group, namespace: string): boolean {
  return traces.some(({ links }) =>
    links.some(
      ({ object: { kind, metadata } }) =>
        (kind === 'Namespace' ? metadata.name : metadata.namespace) === namespace,
    ),
  );
}
