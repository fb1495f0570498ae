import { Events } from '../../cluster/objects/event.ts';
import { type Node, Nodes } from '../../cluster/objects/node.ts';
import { conditionOf, isReady, isTrue, namesOf, refOf } from '../../cluster/objects/object.ts';
import { type ConfigPool, ConfigPools, machineConfigOf } from '../../cluster/objects/openshift.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker, type Symptom, symptom, waitingOn } from '../blocker.ts';
import { isDown, waitingOnDeadNode } from '../deletions/dead-node.ts';
import { lastSeen } from '../indexes.ts';
import { latest } from '../moments.ts';
import { selects } from '../selectors.ts';
import { explainFailure, explainNodeUpdate, lastMoveOfNode } from './node-update.ts';
import { waitingOnAgent } from './slow-pods.ts';

/** A custom pool's nodes are also labelled worker, so the configuration's name decides. */
export function nodesIn(pool: ConfigPool, snapshot: Snapshot): Node[] {
  return snapshot
    .list(Nodes)
    .filter((node) => {
      const owner = /^rendered-(.+)-[^-]+$/.exec(machineConfigOf(node).current ?? '')?.[1];
      return owner
        ? owner === pool.metadata.name
        : selects(pool.spec.nodeSelector, node.metadata.labels);
    })
    .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
}

export function isDegraded(pool: ConfigPool): boolean {
  return ['Degraded', 'NodeDegraded', 'RenderDegraded'].some((type) => isTrue(pool, type));
}

export function isBehind(pool: ConfigPool): boolean {
  const { machineCount = 0, updatedMachineCount = 0 } = pool.status;
  return isTrue(pool, 'Updating') || updatedMachineCount < machineCount;
}

/** A pool's conditions stand still while it updates. Only its nodes show that it moves. */
export function lastMoveOfPool(pool: ConfigPool, snapshot: Snapshot): string | undefined {
  const nodes = isTrue(pool, 'Updating') ? nodesIn(pool, snapshot) : [];
  return latest([
    conditionOf(pool, 'Updating')?.lastTransitionTime,
    ...nodes.map((node) => lastMoveOfNode(node, snapshot)),
  ]);
}

/** An update that needs no reboot leaves only the event with which each node is given its turn. */
function lastSignOfLife(pool: ConfigPool, snapshot: Snapshot): string | undefined {
  const turns = snapshot
    .list(Events)
    .filter(
      ({ reason, involvedObject }) =>
        reason?.startsWith('SetDesiredConfig') && involvedObject.name === pool.metadata.name,
    )
    .map((event) => new Date(lastSeen(event)).toISOString());
  return latest([lastMoveOfPool(pool, snapshot), ...turns]);
}

/** Pools also stall after the ClusterVersion says Completed, since it does not wait for workers. */
export function findStalledPools(snapshot: Snapshot): Symptom[] {
  return snapshot.list(ConfigPools).flatMap((pool) => {
    if (isDegraded(pool)) {
      return symptom(
        'config-pool-degraded',
        pool,
        conditionOf(pool, 'Degraded')?.lastTransitionTime,
      );
    }
    // A pool also says Updating while a node that is up to date is cordoned or not Ready.
    const { machineCount, updatedMachineCount = 0 } = pool.status;
    const isUpToDate = machineCount !== undefined && updatedMachineCount >= machineCount;
    if (pool.spec.paused || isUpToDate || !isTrue(pool, 'Updating')) return [];
    return symptom('config-pool-stalled', pool, lastMoveOfPool(pool, snapshot));
  });
}

export function explainPool(pool: ConfigPool, snapshot: Snapshot): Blocker | undefined {
  const render = conditionOf(pool, 'RenderDegraded');
  if (render?.status === 'True')
    return because('config-render-failed', { message: gist(render.message) });
  if (!isDegraded(pool) && !isBehind(pool)) return undefined;

  const facts = { updated: pool.status.updatedMachineCount, total: pool.status.machineCount };
  const nodes = nodesIn(pool, snapshot);
  const failed = nodes.filter((node) => machineConfigOf(node).failure);
  const waitFor = (node: Node): Blocker =>
    waitingOn(node, {
      reason: because('config-pool-waits', {
        ...facts,
        nodes: namesOf(failed.length > 0 ? failed : [node]),
      }),
      explain: () =>
        explainNodeUpdate(node, snapshot) ??
        because('node-update-slow', {}, { since: lastSignOfLife(pool, snapshot) }),
    });

  if (failed[0]) return waitFor(failed[0]);
  const reported = reportedFailure(pool);
  if (reported) return reported;
  if (pool.spec.paused) return because('config-pool-paused', facts);

  const movedAt = (node: Node): number => Date.parse(lastMoveOfNode(node, snapshot) ?? '') || 0;
  const [slowest] = nodes
    .filter((node) => machineConfigOf(node).updating)
    .sort((a, b) => movedAt(a) - movedAt(b));
  if (slowest) return waitFor(slowest);
  const controller = waitingOnAgent('machine-config controller', snapshot);
  if (controller) return controller;

  // A node that is out for any reason counts against the pool's maxUnavailable.
  const out = nodes.filter((node) => node.spec.unschedulable || !isReady(node));
  if (nodes.length === 0) return because('config-pool-updating', facts);
  if (out.length === 0)
    return because('config-pool-idle', facts, { since: lastSignOfLife(pool, snapshot) });
  const limit = pool.spec.maxUnavailable ?? 1;
  const reason = because('config-pool-has-no-slot', { ...facts, limit, out: namesOf(out) });
  const dead = out.find(isDown);
  return dead ? waitingOnDeadNode(dead, { reason }) : reason;
}

/** The pool repeats its nodes' failures, which serves when the nodes themselves cannot be read. */
function reportedFailure(pool: ConfigPool): Blocker | undefined {
  const { status, message = '' } = conditionOf(pool, 'NodeDegraded') ?? {};
  if (status !== 'True') return undefined;
  const [, node = 'a node', failure = message] =
    /^Node (\S+) is reporting: "(.*)"/s.exec(message) ?? [];
  const blocker = explainFailure(node, failure);
  return { ...blocker, root: blocker.root ?? refOf(pool) };
}
