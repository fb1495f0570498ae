/** The long seeded run: `npm run faults -- [--seed N] [--faults N] [--lanes N]`. */
import fc from 'fast-check';
import { parseArgs } from 'node:util';
import { BOT_USER } from '../../sandbox/cluster/index.ts';
import { FAULTS, STEPS } from '../support/faults/catalog.ts';
import { startGateCluster, startRig } from '../support/faults/rig.ts';
import { checkAuditTrail, checkRound, playRound, staff } from '../support/faults/round.ts';
import { startSentinel, startSingle } from '../support/faults/stores.ts';

const number = (value) => ({ type: 'string', default: String(value) });
const { values } = parseArgs({
  options: { seed: number(1), faults: number(200), lanes: number(4) },
});
const [seed, wanted, lanes] = [values.seed, values.faults, values.lanes].map(Number);
if (![seed, wanted, lanes].every(Number.isInteger))
  throw new Error('Each option takes a whole number.');

/** Lanes share the API server. The first one restarts it, and the second has its Redis under Sentinel. */
function faultsOf(lane) {
  const ofRedis =
    lane === 1 ? ['Redis failed over', 'Redis failed over'] : ['Redis restarted', 'Redis lost'];
  const common = Object.keys(FAULTS).filter((fault) => !/^(Redis|API server) /.test(fault));
  return [...common, ...ofRedis, ...(lane === 0 ? ['API server restarted'] : [])];
}

const MOMENTS = Object.values(STEPS).map((steps) =>
  Object.keys(steps).flatMap((step) => ['before', 'after'].map((when) => ({ step, when }))),
);

/** The first rounds kill a replica at every moment there is. */
function sweepFor(lane, round) {
  const at = round * lanes + lane;
  const strikes = MOMENTS.flatMap((moments) => moments[at] ?? []).map((moment) => ({
    ...moment,
    fault: 'SIGKILL',
  }));
  return strikes.length > 0 ? { strikes, crowd: false } : undefined;
}

/** A strike in each phase. The seed fixes the plan, though not how the processes interleave. */
function planFor(lane, round) {
  const strikeIn = (moments) =>
    fc
      .tuple(fc.constantFrom(...moments), fc.constantFrom(...faultsOf(lane)))
      .map(([moment, fault]) => ({ ...moment, fault }));
  const plan = fc.record({
    strikes: fc.tuple(...MOMENTS.map(strikeIn)),
    crowd: fc.boolean(),
  });
  return fc.sample(fc.noBias(plan), { seed: seed * 1000 + lane, numRuns: round + 1 })[round];
}

const started = Date.now();
const cluster = await startGateCluster();
const played = [];
const violations = [];
const struck = () => played.flatMap(({ round }) => round.struck);

async function runLane(lane) {
  const rig = await startRig(cluster, {
    temporary: '2s',
    startStore: lane === 1 ? startSentinel : startSingle,
  });
  staff(rig.slack);
  for (let at = 0; struck().length < wanted && violations.length === 0; at++) {
    const { strikes, crowd } = sweepFor(lane, at) ?? planFor(lane, at);
    const told = (list) =>
      list.map(({ fault, when, step }) => `${fault} ${when} ${step}`).join('; ');
    try {
      const round = await playRound(rig, `l${lane}n${at}`, strikes, { crowd, timeoutMs: 240_000 });
      played.push({ rig, round, crowd });
      console.log(
        `${struck().length}/${wanted} ${round.gate.name}: ${told(round.struck)}`,
        round.refusal ?? '',
      );
    } catch (error) {
      violations.push(`${error.message} (${told(strikes)})`);
      console.error(
        violations.at(-1),
        rig.log().slice(-6000),
        rig.slack.messages().at(-1)?.plainText,
      );
    }
  }
  return rig;
}

const rigs = await Promise.all(Array.from({ length: lanes }, (_, lane) => runLane(lane)));
await Promise.all(rigs.map((rig) => rig.checks()));
const writes = await cluster.audit.writes(BOT_USER);
const noting = (subject) => (error) => violations.push(`${subject}: ${error.message}`);
for (const { rig, round } of played)
  await checkRound(rig, round, writes).catch(noting(round.gate.name));
for (const rig of rigs) await checkAuditTrail(rig).catch(noting('audit trail'));
const strays = writes.filter(
  ({ resource, name }) =>
    resource !== 'events' && !played.some(({ round }) => round.gate.name === name),
);
violations.push(
  ...strays.map(({ verb, uri }) => `A write outside every finished round: ${verb} ${uri}`),
);

const kills = struck().filter(({ fault }) => fault === 'SIGKILL');
const killedAt = new Set(kills.map(({ when, step }) => `${when} ${step}`));
const counts = {};
for (const { fault } of struck()) counts[fault] = (counts[fault] ?? 0) + 1;
console.table(counts);
console.table({
  seed,
  faults: struck().length,
  'moments with a SIGKILL': `${killedAt.size} of ${MOMENTS.flat().length}`,
  incidents: played.length,
  'with twenty people clicking': played.filter(({ crowd }) => crowd).length,
  'approved again after a refusal': played.filter(({ round }) => round.refusal).length,
  'writes and restores made': writes.filter(({ verb, code }) => verb === 'patch' && code < 300)
    .length,
  violations: violations.length,
  minutes: Math.round((Date.now() - started) / 60_000),
});
for (const violation of violations) console.error(violation);
await Promise.all([...rigs.map((rig) => rig.stop()), cluster.stop()]);
process.exit(violations.length > 0 ? 1 : 0);
