import { Nodes } from '../../cluster/objects/node.ts';
import { Pods } from '../../cluster/objects/pod.ts';
import { explains, type Family } from '../blocker.ts';
import { explainDrainingNode, explainUpgradePod, findBlockedDrains } from './blocked-drains.ts';

export const drains: Family = {
  detectors: [findBlockedDrains],
  explainers: [explains(Nodes, explainDrainingNode), explains(Pods, explainUpgradePod)],
};
