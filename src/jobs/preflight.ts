import type { Source } from '../cluster/source.ts';
import { HeldSource } from '../cluster/turns.ts';
import { UserError } from '../errors.ts';
import type { Rules } from '../playbooks/examine.ts';
import { type Preflight, type Problem, reportOf } from '../preflight/report.ts';
import { type NoSuchNode, survey } from '../preflight/survey.ts';
import type { Target } from '../preflight/target.ts';
import { listed } from '../text/phrases.ts';

/** A preflight cut down to what one message can hold, whatever the cluster's size. */
export interface BriefPreflight extends Omit<Preflight, 'problems'> {
  problems: (Pick<Problem, 'severity' | 'title' | 'why' | 'steps'> & { where: string })[];
  total: number;
}

const MOST_SENT = 20;

const checkingUpgrade = new WeakSet<Source>();

/** Checks and clicks go on while this runs. Several long ones at once would take all of a cluster's workers. */
export async function runPreflight(
  target: Target,
  source: Source,
  rules: Rules,
): Promise<BriefPreflight | NoSuchNode> {
  if (target.node !== undefined) return briefOf(target, source, rules);
  if (checkingUpgrade.has(source))
    throw new UserError('its upgrade is being checked for someone else, so try again shortly');
  checkingUpgrade.add(source);
  return briefOf(target, source, rules).finally(() => checkingUpgrade.delete(source));
}

async function briefOf(
  target: Target,
  source: Source,
  rules: Rules,
): Promise<BriefPreflight | NoSuchNode> {
  const held = new HeldSource(source);
  const found = await held.inTurns((snapshot) => survey(target, snapshot));
  if ('notFound' in found) return found;
  // Explainers read further kinds, and waiting for those must not start the drains again.
  const { problems, ...report } = await held.inTurns((snapshot) =>
    reportOf(found, snapshot, rules),
  );
  return {
    ...report,
    total: problems.length,
    problems: problems.slice(0, MOST_SENT).map(({ severity, title, why, steps, nodes }) => ({
      severity,
      title,
      why,
      steps,
      where: listed(nodes),
    })),
  };
}
