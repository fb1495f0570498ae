import { UserError } from '../errors.ts';
import type { Risk } from '../remedies/remedy.ts';
import { formatDuration } from '../text/duration.ts';
import { didYouMean } from '../text/suggest.ts';
import { tame } from '../text/untrusted.ts';
import type { Library } from './library.ts';
import type { Playbook } from './playbook.ts';
import type { Severity, StepEntry } from './schema.ts';
import { substitute } from './template.ts';

export interface StepSummary {
  text: string;
  /** False when it is left to a person. */
  checked: boolean;
}

/** A playbook as plain data, for people to read. What an incident fills in is shown as `<name>`. */
export interface PlaybookSummary {
  id: string;
  summary: string;
  enabled: boolean;
  /** Why it is off, or lacks its added steps. */
  fault?: string;
  /** Set for a team's own. */
  file?: string;
  /** `15 min`, `5 min to 1 h`; empty when it only explains other playbooks' symptoms. */
  waits: string;
  /** Set for one that is written in YAML alone. */
  detects?: { kind: string; when: string };
  symptoms: { id: string; title: string; severity: Severity; forMs: number }[];
  causes: {
    id: string;
    why: string;
    /** Never an incident. */
    quiet: boolean;
    forMs?: number;
    steps: StepSummary[];
    remedies: { id: string; title: string; risk: Risk }[];
  }[];
  addedSteps: StepSummary[];
}

/** In order of id. */
export function summariesOf(library: Library): PlaybookSummary[] {
  return library.playbooks
    .map((playbook) => summarise(playbook, library))
    .sort((a, b) => (a.id < b.id ? -1 : 1));
}

/** Throws a `UserError`, with a suggestion, when there is no such playbook. */
export function summaryById(library: Library, id: string): PlaybookSummary {
  const playbook = library.playbooks.find((candidate) => candidate.id === id);
  if (playbook) return summarise(playbook, library);
  const ids = library.playbooks.map((candidate) => candidate.id);
  const typed = tame(id, 80);
  throw new UserError(`There is no playbook named ${typed}.${didYouMean(typed, ids)}`);
}

function summarise(playbook: Playbook, library: Library): PlaybookSummary {
  const { id, summary, enabled, file, detect, overrides } = playbook;
  const symptoms = Object.entries(playbook.symptoms).map(([key, symptom]) => {
    return {
      id: key,
      title: outline(symptom.title),
      severity: symptom.severity,
      forMs: symptom.for,
    };
  });
  const causes = Object.entries(playbook.causes).map(([key, cause]) => ({
    id: key,
    why: outline(cause.why),
    quiet: cause.quiet,
    forMs: cause.for,
    steps: cause.steps.map(summariseStep),
    remedies: cause.remedies
      .flatMap((remedyId) => library.remedy(remedyId) ?? [])
      .map((remedy) => ({ id: remedy.id, title: remedy.title, risk: remedy.risk })),
  }));
  return {
    id,
    summary,
    enabled,
    fault: library.faults.get(id) ?? library.faults.get(`${id} steps`),
    file,
    waits: rangeOf(
      overrides.for === undefined ? symptoms.map(({ forMs }) => forMs) : [overrides.for],
    ),
    detects: detect && { kind: detect.kind, when: detect.when.replace(/\s+/g, ' ').trim() },
    symptoms,
    causes,
    addedSteps: playbook.addedSteps.map(summariseStep),
  };
}

function summariseStep({ text, check }: StepEntry): StepSummary {
  return { text: outline(text), checked: check !== undefined };
}

function rangeOf(times: number[]): string {
  if (times.length === 0) return '';
  const ends = [Math.min(...times), Math.max(...times)].map(formatDuration);
  return [...new Set(ends)].join(' to ');
}

/** A template without its logic: a field is shown by its name, and anything else as an ellipsis. */
export function outline(template: string): string {
  const text = substitute(template, (source) => {
    const field = /^\s*(?:\w+\.\??)*(\w+)\s*$/.exec(source)?.[1];
    const counted = /^\s*plural\(.*?, ["']([^"']+)["'](?:, ["']([^"']+)["'])?\)\s*$/.exec(source);
    if (counted) return `<n> ${counted[2] ?? `${counted[1]}s`}`;
    return field ? `<${field}>` : '…';
  });
  return text.replace(/\s+/g, ' ').trim();
}
