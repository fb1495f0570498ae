import { Namespaces } from '../../cluster/objects/namespace.ts';
import { Nodes } from '../../cluster/objects/node.ts';
import { Pods } from '../../cluster/objects/pod.ts';
import { ApiServices } from '../../cluster/objects/service.ts';
import { Attachments, Claims, Volumes } from '../../cluster/objects/storage.ts';
import { explains, type Family } from '../blocker.ts';
import { explainApiService } from './api-service.ts';
import { explainAttachment, explainVolumeWait } from './attachments.ts';
import { explainByStatus } from './conditions.ts';
import { explainDeadNode } from './dead-node.ts';
import {
  findHeldObjects,
  findTerminatingNamespaces,
  findTerminatingPods,
  findTerminatingStorage,
  findUnclaimedNodes,
  findUnreclaimedVolumes,
} from './detectors.ts';
import { explainFinalizers } from './finalizers.ts';
import { explainNamespace } from './namespace.ts';
import { explainDeletedClaim, explainDeletedVolume } from './storage.ts';
import { explainTerminatingPod } from './terminating-pod.ts';

export const deletions: Family = {
  detectors: [
    findTerminatingPods,
    findTerminatingNamespaces,
    findTerminatingStorage,
    findUnreclaimedVolumes,
    findHeldObjects,
    findUnclaimedNodes,
  ],
  explainers: [
    explains(Pods, explainTerminatingPod),
    explains(Pods, explainVolumeWait),
    explains(Nodes, explainDeadNode),
    explains(Namespaces, explainNamespace),
    explains(ApiServices, explainApiService),
    explains(Claims, explainDeletedClaim),
    explains(Volumes, explainDeletedVolume),
    explains(Attachments, explainAttachment),
  ],
  lastResort: (object, snapshot) =>
    explainFinalizers(object, snapshot) ?? explainByStatus(object, snapshot),
};
