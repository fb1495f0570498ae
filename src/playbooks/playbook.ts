import type { DeclaredRemedy, Detection } from './declared/schema.ts';
import type { BuiltInPlaybook, StepEntry } from './schema.ts';
import type { Adjustment } from './settings.ts';

/** A playbook of either form, with a team's changes made. */
export interface Playbook extends BuiltInPlaybook {
  enabled: boolean;
  /** Set for a team's own. */
  file?: string;
  /** Set for one that is written in YAML alone. */
  detect?: Detection;
  declaredRemedies: DeclaredRemedy[];
  addedSteps: StepEntry[];
  /** They also hold for other playbooks' symptoms whose root cause is in this one. */
  overrides: Pick<Adjustment, 'for' | 'severity'>;
}

export function unadjusted(playbook: BuiltInPlaybook): Playbook {
  return { ...playbook, enabled: true, declaredRemedies: [], addedSteps: [], overrides: {} };
}

export function adjusted(playbook: Playbook, adjustment: Adjustment): Playbook {
  const {
    enabled = playbook.enabled,
    for: waitMs = playbook.overrides.for,
    severity = playbook.overrides.severity,
    steps = [],
  } = adjustment;
  return {
    ...playbook,
    enabled,
    overrides: { for: waitMs, severity },
    addedSteps: [...playbook.addedSteps, ...steps],
    symptoms: mapValues(playbook.symptoms, (symptom) => ({
      ...symptom,
      for: waitMs ?? symptom.for,
      severity: severity ?? symptom.severity,
    })),
    causes: mapValues(playbook.causes, (cause) => ({
      ...cause,
      for: cause.for === undefined ? undefined : (waitMs ?? cause.for),
    })),
  };
}

function mapValues<T>(entries: Record<string, T>, change: (entry: T) => T): Record<string, T> {
  return Object.fromEntries(Object.entries(entries).map(([id, entry]) => [id, change(entry)]));
}
