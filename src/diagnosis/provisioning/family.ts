import { NodeClaims } from '../../cluster/objects/karpenter.ts';
import { Nodes } from '../../cluster/objects/node.ts';
import { explains, type Family } from '../blocker.ts';
import { explainLaunch, findUnreadyClaims } from './claims.ts';
import { explainDeletedNode, explainDeletingClaim, findDeletingClaims } from './deleting-claims.ts';

export const provisioning: Family = {
  detectors: [findUnreadyClaims, findDeletingClaims],
  explainers: [
    explains(NodeClaims, explainDeletingClaim),
    explains(NodeClaims, explainLaunch),
    explains(Nodes, explainDeletedNode),
  ],
};
