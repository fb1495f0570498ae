import { z } from 'zod';
import {
  conditions,
  flag,
  labelSelector,
  listOf,
  nodeSelector,
  optional,
  section,
  text,
  textMap,
  texts,
} from './fields.ts';
import { defineKind } from './kind.ts';
import { kubeObject } from './object.ts';

export const Claims = defineKind({
  group: '',
  kind: 'PersistentVolumeClaim',
  hides: 'claims that never bind or never go',
  schema: kubeObject.extend({
    spec: section({
      storageClassName: text,
      volumeName: text,
      selector: optional(labelSelector),
      accessModes: texts,
      resources: section({ requests: textMap }),
    }),
    status: section({ phase: text, conditions }),
  }),
});
export type Claim = z.output<typeof Claims.schema>;

export const Volumes = defineKind({
  group: '',
  kind: 'PersistentVolume',
  hides: 'where volumes can be used, and volumes that never go',
  schema: kubeObject.extend({
    spec: section({
      storageClassName: text,
      accessModes: texts,
      capacity: textMap,
      persistentVolumeReclaimPolicy: text,
      claimRef: optional(z.object({ namespace: text, name: text, uid: text })),
      csi: optional(z.object({ driver: text, volumeHandle: text })),
      nodeAffinity: optional(z.object({ required: optional(nodeSelector) })),
    }),
    status: section({ phase: text, message: text, lastPhaseTransitionTime: text }),
  }),
});
export type Volume = z.output<typeof Volumes.schema>;

export const StorageClasses = defineKind({
  group: 'storage.k8s.io',
  kind: 'StorageClass',
  hides: 'why a claim does not bind',
  schema: kubeObject.extend({
    provisioner: text,
    volumeBindingMode: text,
    allowedTopologies: listOf(
      z.object({ matchLabelExpressions: listOf(z.object({ key: z.string(), values: texts })) }),
    ),
  }),
});
export type StorageClass = z.output<typeof StorageClasses.schema>;

const volumeError = optional(z.object({ message: text, time: text }));

export const VolumeSnapshots = defineKind({
  group: 'snapshot.storage.k8s.io',
  kind: 'VolumeSnapshot',
  hides: 'which snapshot keeps a deleted claim',
  addOn: true,
  perNamespace: true,
  schema: kubeObject.extend({
    spec: section({ source: section({ persistentVolumeClaimName: text }) }),
    status: section({ readyToUse: flag, error: volumeError }),
  }),
});

export const Attachments = defineKind({
  group: 'storage.k8s.io',
  kind: 'VolumeAttachment',
  hides: 'volumes that do not attach or detach',
  schema: kubeObject.extend({
    spec: section({
      attacher: text,
      nodeName: text,
      source: section({ persistentVolumeName: text }),
    }),
    status: section({ attached: flag, attachError: volumeError, detachError: volumeError }),
  }),
});
export type Attachment = z.output<typeof Attachments.schema>;
