import { expect, it } from 'vitest';
import { DumpSource } from '../../src/cluster/dump-source.ts';
import { Pods } from '../../src/cluster/objects/pod.ts';
import { ReplicaSets } from '../../src/cluster/objects/workloads.ts';
import { Table } from '../../src/cluster/table.ts';
import { inTurns } from '../../src/cluster/turns.ts';
import { placed } from '../support/pods.ts';

/** Steps that last until other work has run, which is `act`. */
function* whileOthers(act) {
  let hasRun = false;
  setImmediate(() => {
    act();
    hasRun = true;
  });
  while (!hasRun) yield;
}

it.each([
  ['the cluster', (snapshot) => snapshot],
  ['a workload cluster', (snapshot) => snapshot.workloadCluster('fleet', 'alpha')],
])('lets other work change %s between turns, unseen by the reader', async (_, within) => {
  const [source, workload] = [new DumpSource(), new DumpSource()];
  source.workloadCluster = () => workload;
  const addToBoth = (name) => [source, workload].forEach((one) => one.add(placed(name, 'a')));
  addToBoth('web-0');

  const seen = await inTurns(source, function* (snapshot) {
    within(snapshot).list(Pods);
    yield* whileOthers(() => addToBoth('web-1'));
    return within(snapshot).list(Pods).length;
  });
  expect(seen).toBe(1);
});

it.each([
  ['a kind', Pods],
  ['a namespace', ReplicaSets],
])('starts again when %s was missed, though it has arrived by the end', async (_, kind) => {
  let hasArrived = false;
  const arrival = new Promise((resolve) => setImmediate(() => resolve((hasArrived = true))));
  const live = {
    origin: 'live',
    read: () => ({ table: new Table(), complete: hasArrived }),
    catchUp: async () => !hasArrived && arrival,
  };

  const isSeen = await inTurns(live, function* (snapshot) {
    const sees = snapshot.sees(kind, 'shop');
    yield* whileOthers(() => {});
    return sees;
  });
  expect(isSeen).toBe(true);
});
