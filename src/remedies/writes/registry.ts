import type { ClusterApi } from '../../cluster/api/api.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { type CertificateSwap, certificateType } from './certificate.ts';
import { tame } from '../../text/untrusted.ts';
import { type Delete, deleteType } from './delete.ts';
import { type EtcdMemberRemoval, etcdMemberType } from './etcd-member.ts';
import { type Patch, patchType } from './patch.ts';
import { type Rollback, rollbackType } from './rollback.ts';
import { type Wait, waitType } from './wait.ts';
import { objectAt, type WriteType } from './write.ts';

export type Write = Patch | Delete | CertificateSwap | EtcdMemberRemoval | Rollback | Wait;

const types: { [W in Write as W['type']]: WriteType<W> } = {
  patch: patchType,
  delete: deleteType,
  certificate: certificateType,
  'etcd-member': etcdMemberType,
  rollback: rollbackType,
  wait: waitType,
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

/** The writes that take these back, last first. */
export function reversed(writes: readonly Write[]): Write[] {
  return writes.toReversed().flatMap((write) => typeOf(write).reverse?.(write) ?? []);
}

const DIFF_LINE_LIMIT = 4000;
/** What a Slack dialog is sure to hold. */
export const DIFF_LIMIT = 25_000;

/** Objects that get the same change share its lines. */
function linesOf(writes: readonly Write[]): string[] {
  const described = writes.map((write) => typeOf(write).describe(write));
  return described.flatMap(([heading = '', ...lines], at) =>
    lines.join() === described[at + 1]?.slice(1).join() ? [heading] : [heading, ...lines],
  );
}

/** The writes in words. */
export function diffOf(writes: readonly Write[]): string[] {
  return linesOf(writes).map((line) => tame(line, DIFF_LINE_LIMIT));
}

/** Whether `diffOf` shows the writes with nothing cut or redacted. */
export function showsWhole(writes: readonly Write[]): boolean {
  const lines = linesOf(writes);
  return (
    lines.join().length <= DIFF_LIMIT && lines.every((line) => tame(line, DIFF_LINE_LIMIT) === line)
  );
}

export function rehearse(write: Write, api: ClusterApi): Promise<Write> {
  return typeOf(write).rehearse(write, api.forCluster(write.target.cluster));
}

export async function perform(write: Write, api: ClusterApi): Promise<void> {
  await typeOf(write).perform(write, api.forCluster(write.target.cluster));
}

export function happened(write: Write, api: ClusterApi): Promise<boolean> {
  return typeOf(write).happened(write, api.forCluster(write.target.cluster));
}
