import type { Snapshot } from '../../cluster/snapshot.ts';
import { type CertificateSwap, certificateType } from './certificate.ts';
import { type Delete, deleteType } from './delete.ts';
import { type EtcdMemberRemoval, etcdMemberType } from './etcd-member.ts';
import { type Patch, patchType } from './patch.ts';
import { objectAt, type WriteType } from './write.ts';

export type Write = Patch | Delete | CertificateSwap | EtcdMemberRemoval;

const types: { [W in Write as W['type']]: WriteType<W> } = {
  patch: patchType,
  delete: deleteType,
  certificate: certificateType,
  'etcd-member': etcdMemberType,
};

export function typeOf(write: Write): WriteType<Write> {
  return types[write.type];
}

/** The snapshot as it would be straight after the writes, before any controller has reacted. */
export function after(writes: readonly Write[], snapshot: Snapshot): Snapshot {
  const edits = writes.flatMap((write) => {
    const object = objectAt(write.target, snapshot);
    return (object && typeOf(write).simulate?.(write, object)) ?? [];
  });
  return snapshot.with(edits);
}
