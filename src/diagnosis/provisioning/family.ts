import { NodeClaims } from '../../cluster/objects/karpenter.ts';
import { Nodes } from '../../cluster/objects/node.ts';
import { explains, type Family } from '../blocker.ts';
import { findMisplacedImages } from './architecture.ts';
import { explainLaunch, findUnreadyClaims } from './claims.ts';
import { explainDeletedNode, explainDeletingClaim, findDeletingClaims } from './deleting-claims.ts';

export const provisioning: Family = {
  detectors: [findUnreadyClaims, findDeletingClaims, findMisplacedImages],
  explainers: [
    explains(NodeClaims, explainDeletingClaim),
    explains(NodeClaims, explainLaunch),
    explains(Nodes, explainDeletedNode),
  ],
};
