import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { conditionOf, pod, startCluster } from '../../sandbox/cluster/index.ts';
import { Nodes } from '../../src/cluster/objects/node.ts';
import { namesOf } from '../../src/cluster/objects/object.ts';
import { Pods } from '../../src/cluster/objects/pod.ts';
import { nodesThatFit, obstaclesOn } from '../../src/diagnosis/scheduling/fit.ts';
import { parseSchedulerMessage } from '../../src/diagnosis/scheduling/scheduler-message.ts';
import { snapshotOf } from '../support/diagnose.ts';
import { nodeFrom, podFrom, surroundings, world } from '../support/scheduling-cases.ts';

const CASES = Number(process.env.SCHEDULER_CASES ?? 300);
const SEED = Number(process.env.SCHEDULER_SEED ?? 1);
const PER_WORLD = 25;
const AT_ONCE = { gracePeriodSeconds: 0 };

let cluster;
let client;
let fixtures;

beforeAll(async () => {
  cluster = await startCluster({ controllerManager: false, kubelet: false });
  client = cluster.client;
  fixtures = await client.apply(...surroundings);
});
afterAll(() => cluster?.stop());

/** `until` polls too slowly for thousands of pods in a row. */
async function once(target, isDone) {
  for (;;) {
    const current = await client.get(target);
    if (isDone(current)) return current;
    await sleep(5);
  }
}

/** The scheduler learns of each kind in order, so placing a pod on the last node shows that it has them all. */
async function schedulerHasSeen(lastNode) {
  const spec = {
    nodeSelector: {
      'kubernetes.io/hostname': lastNode.metadata.name,
      world: lastNode.metadata.labels.world,
    },
    tolerations: [{ operator: 'Exists' }],
    volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'anywhere' } }],
  };
  const scout = await client.create(pod(`blue/scout-${spec.nodeSelector.world}`, { spec }));
  await once(scout, (current) => current.spec.nodeName);
  await client.delete(scout, AT_ONCE);
}

async function build({ nodes, residents }, id) {
  const made = [];
  for (const [at, options] of nodes.entries()) {
    const labels = { ...options.labels, world: String(id) };
    made.push(await client.create(nodeFrom(`node-${at}`, { ...options, labels })));
  }
  await schedulerHasSeen(made.at(-1));

  const pods = [];
  for (const [index, { options, at, state }] of residents.entries()) {
    const resident = podFrom(`resident-${id}-${index}`, options);
    resident.spec.nodeName = `node-${at % nodes.length}`;
    if (state === 'finished') resident.status = { phase: 'Succeeded' };
    await client.create(resident);
    if (state === 'terminating') await client.delete(resident);
    pods.push(await client.get(resident));
  }
  return { nodes: made, pods };
}

/** The scheduler has one wording for a resource that is absent, too small or used up. */
const asScheduler = (type) => (type === 'size' || type === 'device' ? 'room' : type);

function disagreement(newcomer, answered, objects) {
  const snapshot = snapshotOf([objects, newcomer]);
  const modelled = snapshot.get(Pods, newcomer.metadata.name, newcomer.metadata.namespace);
  const fits = namesOf(nodesThatFit(modelled, snapshot));
  const chosen = answered.spec.nodeName;
  if (chosen)
    return fits.includes(chosen)
      ? undefined
      : `the scheduler chose ${chosen}, the model [${fits.join()}]`;

  const { message } = conditionOf(answered, 'PodScheduled');
  if (fits.length > 0) return `the model chose [${fits.join()}], the scheduler said: ${message}`;
  const known = snapshot
    .list(Nodes)
    .flatMap((node) => obstaclesOn(modelled, node, snapshot).map(({ type }) => asScheduler(type)));
  const unknown = parseSchedulerMessage(message).verdicts.find(
    ({ type }) => type && !known.includes(type),
  );
  return unknown && `the model has no obstacle for: ${unknown.text}`;
}

it(
  `agrees with kube-scheduler on ${CASES} generated pods`,
  { timeout: 60_000 + CASES * 1000 },
  async () => {
    const worlds = fc.sample(world(PER_WORLD), {
      seed: SEED,
      numRuns: Math.ceil(CASES / PER_WORLD),
      unbiased: true,
    });
    const disagreements = [];
    const tally = { placed: 0, refused: 0, reasons: {} };

    for (const [id, plan] of worlds.entries()) {
      const { nodes, pods } = await build(plan, id);
      for (const [index, options] of plan.newcomers.entries()) {
        const newcomer = await client.create(podFrom(`newcomer-${id}-${index}`, options));
        const answered = await once(newcomer, (current) => conditionOf(current, 'PodScheduled'));
        const fault = disagreement(newcomer, answered, [fixtures, nodes, pods]);
        if (fault)
          disagreements.push(`${newcomer.metadata.name}: ${fault}; ${JSON.stringify(options)}`);

        if (answered.spec.nodeName) {
          tally.placed++;
          pods.push(answered);
          continue;
        }
        tally.refused++;
        const { verdicts } = parseSchedulerMessage(conditionOf(answered, 'PodScheduled').message);
        for (const { type, text } of verdicts)
          tally.reasons[type ?? text] = (tally.reasons[type ?? text] ?? 0) + 1;
        await client.delete(newcomer, AT_ONCE);
      }
      for (const object of [...pods, ...nodes]) await client.delete(object, AT_ONCE);
    }

    if (process.env.SCHEDULER_CASES) console.log(tally);
    expect(disagreements).toEqual([]);
    // A run in which nearly every pod had the same fate would prove little.
    expect(Math.min(tally.placed, tally.refused)).toBeGreaterThan(CASES / 5);
  },
);
