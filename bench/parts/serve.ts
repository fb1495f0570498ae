import { setTimeout as sleep } from 'node:timers/promises';
import type { AuditedRequest } from '../../sandbox/cluster/audit.ts';
import { BOT_USER, type Cluster, pod, ref, timestamp, until } from '../../sandbox/cluster/index.ts';
import type { LocalSlack } from '../../sandbox/slack/index.ts';
import { MINUTE, SECOND } from '../../src/text/duration.ts';
import { churn } from '../churn.ts';
import { REPLICAS, waitingWorkloads } from '../generator/cluster.ts';
import { PLANTED_CAUSES, TYPO } from '../generator/planted.ts';
import { fill } from '../generator/store.ts';
import { pending } from '../generator/workload.ts';
import { judge, quantile, show, type Sizes } from '../measure.ts';
import { type RunningBot, sum, withBot } from '../running-bot.ts';

/** Three times as often as the default, to have more checks to measure. */
const EVERY_SECONDS = 5;
const STUCK_AFTER_SECONDS = 10;
const PATIENCE_MS = 3 * MINUTE;
const STORM_MS = MINUTE;
const QUESTIONS = ['status', 'why deploy/large -n planted', 'clusters', 'why node/draining'];

export function serve(sizes: Sizes, cluster: Cluster): Promise<void> {
  const config = { every: `${EVERY_SECONDS}s`, stuckAfter: `${STUCK_AFTER_SECONDS}s`, storm: 100 };
  return withBot(cluster, config, async (running) => {
    const { slack } = running;
    await slack.waitFor(() => slack.messages().length === PLANTED_CAUSES.length, PATIENCE_MS);

    const stop = new AbortController();
    const churned = churn(cluster.client, sizes.pods, stop.signal);
    try {
      await routineChecks(running, cluster, sizes.churnMinutes);
      await whileAsking(running, () => anOrdinaryNight(running, cluster));
      await storm(running, cluster, sizes.pods);
    } finally {
      stop.abort();
      show('pods replaced meanwhile', String(await churned));
    }
  });
}

async function routineChecks(bot: RunningBot, cluster: Cluster, minutes: number): Promise<void> {
  const requests = (): Promise<AuditedRequest[]> => cluster.audit.requests(BOT_USER);
  // The cards' dry runs are over by then.
  await sleep(2 * EVERY_SECONDS * SECOND);
  const [before, requestsBefore] = [await bot.scrape(), await requests()];
  const memory: number[] = [];
  const heap: number[] = [];
  for (const end = Date.now() + minutes * MINUTE; Date.now() < end; await sleep(SECOND)) {
    memory.push(await bot.mib());
    heap.push(sum((await bot.scrape())('nodejs_heap_size_used_bytes')) / 2 ** 20);
  }
  const after = await bot.scrape();
  const growth = (name: string): number => sum(after(name)) - sum(before(name));
  const checks = growth('unstick_check_duration_seconds_count');
  const mean = (growth('unstick_check_duration_seconds_sum') / checks) * SECOND;
  judge(`a check, mean of ${checks}`, mean, ' ms', { atMost: 100 });
  const made = (await requests()).slice(requestsBefore.length);
  const pathOf = ({ uri }: AuditedRequest): string | undefined => uri.split('?')[0];
  const watched = new Set(requestsBefore.filter(({ verb }) => verb === 'watch').map(pathOf));
  const others = made.filter((one) => one.verb !== 'watch' || !watched.has(pathOf(one)));
  judge('API requests in that time', others.length, '', { atMost: 0 });
  for (const { uri } of others.slice(0, 5)) show('', uri);
  show('besides them, silent watches reopened', String(made.length - others.length));
  judge('peak memory', Math.max(...memory), ' MiB', { atMost: 400 });
  show(`median memory in each third of ${minutes} min`, inThirds(memory, 0.5));
  show('heap in use at its lowest, in each third', inThirds(heap, 0.01));
}

function inThirds(mib: number[], share: number): string {
  const third = Math.ceil(mib.length / 3);
  const thirds = [0, 1, 2].map((at) => mib.slice(at * third, (at + 1) * third));
  return `${thirds.map((part) => Math.round(quantile(part, share))).join(', ')} MiB`;
}

async function answerMs(slack: LocalSlack, question: string, matching?: RegExp): Promise<number> {
  const started = performance.now();
  await (await slack.slash(slack.users.lead, question)).reply(matching);
  return performance.now() - started;
}

/** Someone keeps asking questions while `work` is done. */
async function whileAsking({ slack, mib }: RunningBot, work: () => Promise<void>): Promise<void> {
  const earlier = slack.deliveries.length;
  const answers: number[] = [];
  let isAsking = true;
  const asking = (async (): Promise<void> => {
    while (isAsking) {
      answers.push(await answerMs(slack, QUESTIONS[answers.length % QUESTIONS.length] ?? ''));
      await sleep(100);
    }
  })();
  try {
    await work();
  } finally {
    isAsking = false;
    await asking;
  }

  const acks = slack.deliveries.slice(earlier).map(({ ackMs }) => ackMs ?? Infinity);
  judge(`acknowledgement, p99 of ${acks.length}`, quantile(acks, 0.99), ' ms', { atMost: 100 });
  judge('acknowledgement, slowest', Math.max(...acks), ' ms', { atMost: 3000 });
  judge(`slash answer, p99 of ${answers.length}`, quantile(answers, 0.99), ' ms', { atMost: 500 });
  judge('memory after all that', await mib(), ' MiB', { atMost: 400 });
}

/** An incident is posted, a drain is rehearsed and a fix is approved. */
async function anOrdinaryNight(running: RunningBot, cluster: Cluster): Promise<void> {
  const late = await thresholdToPost(running, cluster);
  judge('from threshold to post, slowest of 3', late, ' s', { atMost: EVERY_SECONDS });
  const rehearsal = await answerMs(running.slack, 'preflight node/node-7', /drain/i);
  judge('/unstick preflight of a node', rehearsal, ' ms', { atMost: 1000 });
  const firstWrite = await clickToWrite(running, cluster);
  judge('from click to first write', firstWrite, ' ms', { atMost: 1000 });
}

/** One pod in six is Pending, on top of those that run. */
async function storm(running: RunningBot, cluster: Cluster, pods: number): Promise<void> {
  const workloads = Math.ceil(pods / 60);
  await fill(cluster, waitingWorkloads(workloads));
  show('a storm, with Pending pods', String(workloads * REPLICAS));
  await whileAsking(running, () => sleep(STORM_MS));
  show('incidents open', String(sum((await running.scrape())('unstick_incidents'))));
}

/** The three thresholds fall at different points between two checks. */
async function thresholdToPost({ slack }: RunningBot, { client }: Cluster): Promise<number> {
  const delays = [0, 1, 2].map(async (at) => {
    await sleep(at * (EVERY_SECONDS + 2) * SECOND);
    const since = timestamp();
    const name = `latecomer-${at}`;
    const made = pod(`planted/${name}`, { spec: { nodeSelector: { [`rack-${at}`]: 'none' } } });
    await client.create({ ...made, status: pending(undefined, since) });
    await slack.waitFor(
      () => slack.messages().some(({ plainText }) => plainText.includes(name)),
      PATIENCE_MS,
    );
    return (Date.now() - Date.parse(since)) / SECOND - STUCK_AFTER_SECONDS;
  });
  return Math.max(...(await Promise.all(delays)));
}

async function clickToWrite({ slack }: RunningBot, { client }: Cluster): Promise<number> {
  const { onCall } = slack.users;
  const target = ref('apps/v1', 'Deployment', TYPO);
  await slack.click(onCall, await slack.waitForMessage(/nmve/), /^Approve/);
  await slack.waitFor(() => slack.modal(onCall));
  const started = performance.now();
  await slack.submit(onCall);
  await until(async () => (await client.get(target)).metadata.generation > 1, { what: 'the fix' });
  return performance.now() - started;
}
