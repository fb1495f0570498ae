import { namesOf } from '../cluster/objects/object.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import type { Steps } from '../cluster/turns.ts';
import { type Chain, follow } from '../diagnosis/chain.ts';
import { contained, FAULT, type Rules } from '../playbooks/examine.ts';
import { narrate, shownRef, type Story } from '../playbooks/narrate.ts';
import type { Severity } from '../playbooks/schema.ts';
import { plural } from '../text/phrases.ts';
import { tame } from '../text/untrusted.ts';
import { bySeverity, type Concern } from './concern.ts';
import { stuckAlready } from './stuck-already.ts';
import type { Survey } from './survey.ts';

export type Verdict = 'blocked' | 'unknown' | 'risky' | 'clear';

/** The story is there for the first `MOST_TOLD` problems. */
export interface Problem extends Partial<Story> {
  severity: Severity;
  title: string;
  nodes: string[];
  pods: string[];
}

/** Plain data that holds nothing secret. */
export interface Preflight {
  target: string;
  verdict: Verdict;
  /** The verdict, and what it rests on, in a sentence each. */
  headline: string;
  summary: string;
  /** Most severe first, and then those on the most nodes. */
  problems: Problem[];
  /** The `kubectl drain` that was simulated. */
  command?: string;
  /** Only those that could change the verdict. */
  blindSpots: string[];
}

/** Each story takes a look at every node, and nobody reads more than these. */
const MOST_TOLD = 100;
const TITLE_LIMIT = 200;

/** Pauses after each problem. */
export function* reportOf(found: Survey, snapshot: Snapshot, rules: Rules): Steps<Preflight> {
  const chainOf = ({ object, explain, pods, title }: Concern): Chain | undefined =>
    contained(snapshot, title, () =>
      follow({ object, explain: () => explain(snapshot, pods) }, snapshot),
    );

  const concerns = found.target.node === undefined ? stuckAlready(snapshot, rules) : [];
  for (const concern of found.concerns) {
    const chain = concern.mayPass ? chainOf(concern) : undefined;
    const isYoung = chain && isTooYoung(chain, rules);
    concerns.push(
      isYoung ? { ...concern, severity: 'warning', title: `${concern.title} just now` } : concern,
    );
    yield;
  }
  concerns.sort(
    (a, b) => bySeverity(a, b) || b.nodes.length - a.nodes.length || (a.title < b.title ? -1 : 1),
  );

  const problems: Problem[] = [];
  for (const concern of concerns) {
    const chain = problems.length < MOST_TOLD ? chainOf(concern) : undefined;
    problems.push({
      severity: concern.severity,
      title: tame(concern.title, TITLE_LIMIT),
      ...(chain && narrate(chain, rules.library)),
      nodes: namesOf(concern.nodes).map((name) => tame(name, TITLE_LIMIT)),
      pods: concern.pods.map(shownRef),
    });
    yield;
  }

  const faults = [...snapshot.blindSpots]
    .filter(([key]) => key.startsWith(FAULT))
    .map(([, line]) => line);
  const blindSpots = [...new Set([...found.blindSpots, ...faults])].map((line) => tame(line, 400));
  const verdict = verdictOf(problems, blindSpots);
  const { target, command } = found;
  return {
    target: target.node === undefined ? 'upgrade' : `node/${target.node}`,
    verdict,
    headline: headlineOf(verdict, target.node),
    summary: summaryOf(found, problems),
    problems,
    command: command && tame(command, 400),
    blindSpots,
  };
}

/** A pod that is starting closes a budget too. The playbooks say how long such a state is normal. */
function isTooYoung({ links }: Chain, { library, stuckAfterMs }: Rules): boolean {
  return links.some(({ cause, since, snapshot }) => {
    const normalFor = cause === undefined ? undefined : library.cause(cause).for;
    return (
      normalFor !== undefined &&
      snapshot.now - Date.parse(since ?? '') < (stuckAfterMs ?? normalFor)
    );
  });
}

function verdictOf([worst]: Problem[], blindSpots: string[]): Verdict {
  if (worst?.severity === 'critical') return 'blocked';
  if (blindSpots.length > 0) return 'unknown';
  return worst?.severity === 'warning' ? 'risky' : 'clear';
}

function headlineOf(verdict: Verdict, node: string | undefined): string {
  const what = node === undefined ? 'upgrade' : `drain of ${tame(node, TITLE_LIMIT)}`;
  return {
    blocked: `The ${what} will get stuck`,
    unknown: `Too little can be seen to clear the ${what}`,
    risky: `The ${what} needs a look first`,
    clear: `Nothing stands in the way of the ${what}`,
  }[verdict];
}

const COUNTED: Record<Severity, string> = { critical: 'blocker', warning: 'warning', info: 'note' };

function summaryOf({ nodes, pods, target }: Survey, problems: Problem[]): string {
  const counts = Object.entries(COUNTED).flatMap(([severity, word]) => {
    const { length } = problems.filter((problem) => problem.severity === severity);
    return length > 0 ? plural(length, word) : [];
  });
  const from =
    target.node === undefined ? ` from ${plural(nodes, 'node')}, one node at a time` : '';
  const scope = `${plural(pods, 'pod')} to evict${from}${target.surge ? ', with a surge node' : ''}`;
  return [...counts, scope].join(' · ');
}
