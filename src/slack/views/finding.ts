/** The parts of a finding that cards, threads and answers share. */
import type { Finding } from '../../assessment/finding.ts';
import { parseRef } from '../../cluster/objects/object.ts';
import type { Step } from '../../playbooks/narrate.ts';
import type { Severity } from '../../playbooks/schema.ts';
import { clip, listed, plural } from '../../text/phrases.ts';
import { type Block, section, small } from './blocks.ts';
import { at, fenced, plain } from './text.ts';

export const SEVERITY_MARKS: Record<Severity, string> = {
  critical: '🔴',
  warning: '🟠',
  info: '🔵',
};
const STEP_MARKS: Record<Step['result'], string> = {
  passed: '✅',
  failed: '❌',
  unknown: '❔',
  manual: '👉',
};

const STEPS_ON_CARD = 4;
const WARNINGS_ON_CARD = 3;
/** Longer evidence is left to the thread. */
const EVIDENCE_ON_CARD = 48;
const TIMESTAMP = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z/g;
const COMMAND_LIMIT = 1200;
const STUCK_SHOWN = 15;

export function chainLine({ chain, end }: Finding): string {
  const links = chain.map(parseRef).map(({ kind, name }) => `${kind} ${clip(name, 48)}`);
  return plain([...links, ...(end ? [end] : [])].join(' → '), 600);
}

/** What leads to the root, then the root itself where the eye finds it. */
export function whyLines({ why, rootAt = 0 }: Finding): string[] {
  const root = withDates(why.slice(rootAt), 1200);
  return rootAt === 0 ? [root] : [withDates(why.slice(0, rootAt).trim(), 1200), `*Cause:* ${root}`];
}

/** Kubernetes' timestamps, in the reader's own time. */
function withDates(text: string, limit: number): string {
  return plain(text, limit).replace(TIMESTAMP, (time) =>
    Date.parse(time) > 0 ? at(Date.parse(time)) : time,
  );
}

export function stepLine({ text, result, evidence }: Step): string {
  return `${STEP_MARKS[result]} ${plain(text, 250)}${evidence ? ` · _${withDates(evidence, 400)}_` : ''}`;
}

/** Whole or not at all, since the start of a command may do something else. */
export function commandLine({ command }: Step): string | undefined {
  if (!command) return undefined;
  const line = fenced([command], Infinity);
  return line.length <= COMMAND_LIMIT ? line : '_The command is too long for Slack._';
}

/** "Or add a node" means nothing without the step before it. */
export function standsAlone({ text }: Step): boolean {
  return !text.startsWith('Or ');
}

/** The steps that matter most, in their own order: failures first, and those nearest the root. */
export function checklist({ steps }: Finding): Block[] {
  const weight = { failed: 0, manual: 1, unknown: 2, passed: 3 };
  const chosen = steps
    .toReversed()
    .sort(
      (a, b) =>
        weight[a.result] - weight[b.result] || Number(standsAlone(b)) - Number(standsAlone(a)),
    )
    .slice(0, STEPS_ON_CARD);
  const brief = ({ evidence = '', ...step }: Step): Step =>
    evidence.length > EVIDENCE_ON_CARD ? step : { ...step, evidence };
  return section(
    ...steps
      .filter((step) => chosen.includes(step))
      .map(brief)
      .map(stepLine),
  );
}

export function warningsOf({ warnings }: Finding): Block[] {
  return small(
    ...warnings.slice(0, WARNINGS_ON_CARD).map((warning) => `⚠️ ${plain(warning, 280)}`),
  );
}

/** Every step with its command, and the rest that a card has no room for. Most useful first. */
export function evidence(finding: Finding, stuckCount: number): Block[][] {
  const { steps, stuck, handoff, remedies, warnings } = finding;
  const shown = stuck.slice(0, STUCK_SHOWN);
  const more = stuckCount > shown.length ? [`and ${stuckCount - shown.length} more`] : [];
  return [
    ...steps.map((step) => section(stepLine(step), step.result !== 'passed' && commandLine(step))),
    small(...warnings.slice(WARNINGS_ON_CARD).map((warning) => `⚠️ ${plain(warning, 400)}`)),
    ...remedies
      .filter(({ refused, diff }) => refused && diff.length > 0)
      .map(({ title, diff }) => section(`*To make by hand:* ${plain(title)}`, fenced(diff))),
    section(
      stuckCount > 1 && `*${plural(stuckCount, 'object')} held up*\n${fenced([...shown, ...more])}`,
    ),
    section(handoff && `*For a support request*\n${fenced([handoff], 2500)}`),
  ];
}

export function whereLine(namespaces: readonly string[]): string | undefined {
  if (namespaces.length === 0) return undefined;
  return `Namespace${namespaces.length > 1 ? 's' : ''} ${plain(listed(namespaces, 2), 150)}`;
}
