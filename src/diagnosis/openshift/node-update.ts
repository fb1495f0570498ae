import type { Node } from '../../cluster/objects/node.ts';
import { conditionOf } from '../../cluster/objects/object.ts';
import { machineConfigOf } from '../../cluster/objects/openshift.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker } from '../blocker.ts';
import { isDown, LONGEST_REBOOT, waitingOnDeadNode } from '../deletions/dead-node.ts';
import { activeDrainOf } from '../drains/blocked-drains.ts';
import { explainDrain } from '../drains/drain.ts';
import { cordonedAt } from '../drains/drainers.ts';
import { latest } from '../moments.ts';
import { waitingOnAgent } from './slow-pods.ts';

/** An update cordons, drains and reboots a node, and each of those leaves a time behind. */
export function lastMoveOfNode(node: Node, snapshot: Snapshot): string | undefined {
  const cordon = node.spec.unschedulable
    ? (activeDrainOf(node, snapshot)?.movedAt ?? cordonedAt(node, snapshot))
    : undefined;
  return latest([cordon, conditionOf(node, 'Ready')?.lastTransitionTime]);
}

/** What keeps a node from the configuration that its pool wants. Undefined when nothing shows. */
export function explainNodeUpdate(node: Node, snapshot: Snapshot): Blocker | undefined {
  const { failure, draining } = machineConfigOf(node);
  // The daemon's message for a failed drain names neither pod nor budget.
  const isDrainFailure = failure?.includes('drain') ?? false;
  const drain = (draining && !failure) || isDrainFailure ? explainDrain(node, snapshot) : undefined;
  if (drain) return drain;
  if (failure) return explainFailure(node.metadata.name, failure);

  if (!isDown(node)) {
    // The controller drains the node, and the daemon does the rest.
    return draining
      ? waitingOnAgent('machine-config controller', snapshot)
      : waitingOnAgent('machine-config daemon', snapshot, node.metadata.name);
  }
  const since = lastMoveOfNode(node, snapshot);
  if (!(snapshot.now - Date.parse(since ?? '') >= LONGEST_REBOOT)) return undefined;
  return waitingOnDeadNode(node, { reason: because('node-not-back-from-update') });
}

export function explainFailure(node: string, message: string): Blocker {
  if (!/unexpected on-disk state|(content|mode) mismatch/.test(message)) {
    return because('node-update-failed', { node, message: gist(message) });
  }
  const file = /(?:mismatch for file|could not stat file):? \\*"?(\/[^\s"\\:;]+)/.exec(
    message,
  )?.[1];
  const detail = message.replace(/^.*?validating against \S+ /, '');
  // One script or DaemonSet changes the same file on every node.
  return because('node-config-drift', { node, file, detail: gist(detail) }, { root: file });
}
