import { Checker } from './check.ts';
import type { ClusterContext } from './context.ts';
import { answer } from './questions.ts';
import { queueNames } from './queues.ts';
import { preview } from './remediate/preview.ts';
import { Restorer } from './remediate/restore.ts';
import { runApproved } from './remediate/run.ts';
import type { Duty } from './workers.ts';

/** A question must not wait behind a slow check. */
const CHECKS_AND_QUESTIONS_AT_ONCE = 4;

/** Reads the cluster, and never writes to it. */
export function checksDuty(context: ClusterContext): Duty {
  const checker = new Checker(context);
  return {
    queue: queueNames.checks(context.cluster),
    scheduled: { job: 'check', everyMs: context.settings.every },
    concurrency: CHECKS_AND_QUESTIONS_AT_ONCE,
    handlers: {
      check: () => checker.check(),
      ask: (job) => answer(job, { ...context, checker }),
    },
  };
}

/** All that needs write credentials, dry runs included. One job at a time for each cluster. */
export function remediesDuty(context: ClusterContext): Duty {
  const restorer = new Restorer(context);
  return {
    queue: queueNames.remedies(context.cluster),
    scheduled: { job: 'restore', everyMs: context.settings.every },
    handlers: {
      // An approval whose job was lost is taken up here, even while no checks run.
      restore: () => runApproved(context).finally(() => restorer.restore()),
      remediate: () => runApproved(context).finally(() => preview(context)),
    },
  };
}
