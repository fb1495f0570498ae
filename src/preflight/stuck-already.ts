import type { Snapshot } from '../cluster/snapshot.ts';
import { waitingOn } from '../diagnosis/blocker.ts';
import { findStuckMachines } from '../diagnosis/machines/machine.ts';
import { findShortfalls } from '../diagnosis/machines/shortfall.ts';
import { contained, type Rules, trace } from '../playbooks/examine.ts';
import { type Concern, concernAbout, nameOf } from './concern.ts';

/** Machines that are an incident as things stand. A rollout waits for them, or sticks as they did. */
export function stuckAlready(snapshot: Snapshot, rules: Rules): Concern[] {
  const symptoms = [findStuckMachines, findShortfalls].flatMap(
    (detect) => contained(snapshot, detect.name, () => detect(snapshot)) ?? [],
  );
  const byRoot = new Map<string, Concern>();
  for (const symptom of symptoms) {
    const { object, explain } = symptom;
    const found = contained(snapshot, nameOf(object), () => trace(symptom, snapshot, rules));
    if (!found?.overdue || byRoot.get(found.key)?.severity === 'critical') continue;
    const title = `${object.kind} ${nameOf(object)} is stuck already`;
    byRoot.set(
      found.key,
      concernAbout(object, found.severity, title, () => waitingOn(object, { explain })),
    );
  }
  return [...byRoot.values()];
}
