import { Pods } from '../../cluster/objects/pod.ts';
import { Claims } from '../../cluster/objects/storage.ts';
import { workloadKinds } from '../../cluster/objects/workloads.ts';
import { explains, type Family } from '../blocker.ts';
import { explainUnboundClaim } from './claims.ts';
import {
  findPendingPods,
  findRefusedReplicaSets,
  findStuckWorkloads,
  findUnboundClaims,
} from './detect.ts';
import { explainPod } from './explain-pod.ts';
import { findRejectedPods } from './rejected.ts';
import { explainWorkload } from './workloads.ts';

export const pods: Family = {
  detectors: [
    findPendingPods,
    findRejectedPods,
    findRefusedReplicaSets,
    findStuckWorkloads,
    findUnboundClaims,
  ],
  explainers: [
    explains(Pods, explainPod),
    explains(Claims, explainUnboundClaim),
    ...workloadKinds.map((kind) => explains(kind, explainWorkload)),
  ],
};
