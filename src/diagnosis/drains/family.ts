import { Nodes } from '../../cluster/objects/node.ts';
import { explains, type Family } from '../blocker.ts';
import { explainDrainingNode, findBlockedDrains } from './blocked-drains.ts';

export const drains: Family = {
  detectors: [findBlockedDrains],
  explainers: [explains(Nodes, explainDrainingNode)],
};
