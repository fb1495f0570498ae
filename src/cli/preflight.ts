import colors from 'picocolors';
import { inOneGo } from '../cluster/turns.ts';
import { UserError } from '../errors.ts';
import type { Severity } from '../playbooks/schema.ts';
import { type Preflight, type Problem, reportOf, type Verdict } from '../preflight/report.ts';
import { survey } from '../preflight/survey.ts';
import { parseTarget } from '../preflight/target.ts';
import { listed, plural } from '../text/phrases.ts';
import { blindSpotsText } from './output/blind-spots.ts';
import { stepLines } from './output/finding-text.ts';
import { readCluster } from './reading.ts';
import { type SetupFlags, setupFrom } from './setup.ts';

interface Options extends SetupFlags {
  now?: number;
  surge?: boolean;
  failOn: 'blocker' | 'warning';
  output: 'text' | 'json';
}

export async function preflight(typed: string, paths: string[], options: Options): Promise<number> {
  const target = { ...parseTarget(typed), surge: options.surge };
  const setup = setupFrom(options);
  const { result, cluster, now } = await readCluster(paths, { ...options, setup }, (snapshot) => {
    const found = inOneGo(survey(target, snapshot));
    return 'notFound' in found ? found : inOneGo(reportOf(found, snapshot, setup.rules));
  });
  if ('notFound' in result) throw new UserError(result.notFound);

  const json = { cluster, now: new Date(now).toISOString(), ...result };
  console.log(options.output === 'json' ? JSON.stringify(json, null, 2) : asText(result));
  return { clear: 0, risky: Number(options.failOn === 'warning'), blocked: 1, unknown: 2 }[
    result.verdict
  ];
}

const LABELS: Record<Severity, string> = {
  critical: colors.red('BLOCKER'),
  warning: colors.yellow('WARNING'),
  info: colors.cyan('NOTE'),
};
const VERDICTS: Record<Verdict, (text: string) => string> = {
  blocked: colors.red,
  unknown: colors.yellow,
  risky: colors.yellow,
  clear: colors.green,
};
const NOTES_SHOWN = 10;
const NODES_SHOWN = 5;

function problemText(
  { severity, title, why, nodes, steps = [], warnings = [] }: Problem,
  isUpgrade: boolean,
): string {
  const where = isUpgrade && nodes.length > 0 && colors.dim(`On ${listed(nodes, NODES_SHOWN)}`);
  const advice =
    severity === 'info'
      ? []
      : [
          ...steps.flatMap(stepLines),
          ...warnings.map((warning) => `${colors.yellow('!')} ${warning}`),
        ];
  return [`${LABELS[severity]} ${colors.bold(title)}`, why, where, ...advice]
    .filter(Boolean)
    .join('\n  ');
}

function asText({
  target,
  verdict,
  headline,
  summary,
  problems,
  command,
  blindSpots,
}: Preflight): string {
  const serious = problems.filter(({ severity }) => severity !== 'info').length;
  const shown = problems.slice(0, serious + NOTES_SHOWN);
  const left = problems.length - shown.length;
  return [
    ...shown.map((problem) => problemText(problem, target === 'upgrade')),
    left > 0 && colors.dim(`And ${plural(left, 'more note')}, which -o json lists.`),
    ...blindSpotsText(blindSpots),
    [
      VERDICTS[verdict](colors.bold(`${headline}.`)),
      summary,
      command && colors.dim(`Simulated: ${command}`),
    ]
      .filter(Boolean)
      .join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}
