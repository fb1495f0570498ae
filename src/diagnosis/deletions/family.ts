import { Nodes } from '../../cluster/objects/node.ts';
import { Pods } from '../../cluster/objects/pod.ts';
import { Attachments } from '../../cluster/objects/storage.ts';
import { explains, type Family } from '../blocker.ts';
import { explainAttachment, explainVolumeWait } from './attachments.ts';
import { explainDeadNode } from './dead-node.ts';

export const deletions: Family = {
  detectors: [],
  explainers: [
    explains(Pods, explainVolumeWait),
    explains(Nodes, explainDeadNode),
    explains(Attachments, explainAttachment),
  ],
};
