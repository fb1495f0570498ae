import { UNREACHABLE as KEY } from '../cluster/blind-spots.ts';
import { shellWord } from '../text/phrases.ts';
import { tame } from '../text/untrusted.ts';
import type { Cause } from './causes.ts';

/** A cluster that cannot be read is an incident too: silence would look like health. */
export function unreachableCause(cluster: string, reason: string, since: number): Cause {
  const subjects = [KEY];
  const severity = 'warning';
  const finding = {
    key: KEY,
    playbook: KEY,
    cause: KEY,
    severity,
    since: new Date(since).toISOString(),
    title: 'I cannot see this cluster',
    why: `${tame(reason, 400)} Until that is mended, nothing here is noticed, fixed or resolved.`,
    stuck: [],
    chain: [],
    steps: [
      {
        text: "Check the bot's network path and credentials",
        result: 'manual' as const,
        command: `unstick doctor --clusters ${shellWord(cluster)}`,
      },
    ],
    warnings: [],
    remedies: [],
  };
  return {
    key: KEY,
    subjects,
    overdue: true,
    quiet: false,
    waiting: 0,
    dueAt: since,
    sight: () => ({
      finding: { ...finding, severity },
      stuckCount: 0,
      subjects,
      facets: { cluster, playbook: KEY, severity, namespaces: [], labels: {} },
      links: [],
    }),
  };
}
