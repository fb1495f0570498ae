import colors from 'picocolors';
import type { Finding } from '../../assessment/finding.ts';
import type { Step } from '../../playbooks/narrate.ts';
import type { Offer } from '../../assessment/offers.ts';
import { formatDuration } from '../../text/duration.ts';
import { listed } from '../../text/phrases.ts';

const SEVERITY = { critical: colors.red, warning: colors.yellow, info: colors.cyan };
const MARKS: Record<Step['result'], string> = {
  passed: colors.green('✓'),
  failed: colors.red('✗'),
  unknown: colors.yellow('?'),
  manual: colors.cyan('→'),
};
const STUCK_SHOWN = 5;

export function findingText(finding: Finding, now: number): string {
  const { severity, title, since, why, chain, end, stuck, steps, warnings, remedies, handoff } =
    finding;
  const { rootAt } = finding;
  const age = formatDuration(now - Date.parse(since));
  const alsoStuck = stuck.filter((ref) => !chain.includes(ref));
  const paragraphs = [
    [
      ...(rootAt
        ? [why.slice(0, rootAt).trim(), `${colors.bold('Cause:')} ${why.slice(rootAt)}`]
        : [why]),
      colors.dim([...chain, ...(end ? [end] : [])].join(' → ')),
      ...(alsoStuck.length > 0
        ? [colors.dim(`Also stuck: ${listed(alsoStuck, STUCK_SHOWN)}`)]
        : []),
    ],
    steps.flatMap(stepLines),
    warnings.map((warning) => `${colors.yellow('!')} ${warning}`),
    remedies.filter(({ plan }) => plan).flatMap(offerLines),
    remedies.filter(({ plan }) => !plan).flatMap(offerLines),
    handoff ? ['For support:', ...handoff.split('\n').map((line) => `  ${line}`)] : [],
  ];
  const body = paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map((line) => `  ${line}`).join('\n'));
  return `${SEVERITY[severity](severity.toUpperCase())} ${colors.bold(title)} · ${age}\n${body.join('\n\n')}`;
}

export function stepLines({ text, result, evidence, command }: Step): string[] {
  const line = `${MARKS[result]} ${text}${evidence ? colors.dim(` · ${evidence}`) : ''}`;
  return command && result !== 'passed' ? [line, `    ${colors.cyan(command)}`] : [line];
}

function offerLines({ title, risk, refused, plan, diff }: Offer): string[] {
  const [label, detail] = refused
    ? [colors.dim('Held back:'), refused]
    : [colors.green(`Fix (${risk} risk):`), plan?.effect];
  return [`${label} ${title}.`, `    ${detail}`, ...diff.map((line) => colors.dim(`    ${line}`))];
}
