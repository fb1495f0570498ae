import { CONTROL_PLANE_LABEL, MASTER_LABEL, type Node, Nodes } from '../../cluster/objects/node.ts';
import { isReady } from '../../cluster/objects/object.ts';
import { isFinished, type Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { attachmentsOn } from '../../diagnosis/deletions/attachments.ts';
import { isOutOfService, OUT_OF_SERVICE } from '../../diagnosis/deletions/dead-node.ts';
import { podsOn } from '../../diagnosis/indexes.ts';
import { isOlder } from '../../diagnosis/versions.ts';
import { MINUTE } from '../../text/duration.ts';
import { plural } from '../../text/phrases.ts';
import { optOutAmong } from '../opt-out.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { isAtOneOf } from '../temporary.ts';
import { patch } from '../writes/patch.ts';
import { attestOff, signOfLife } from './signs-of-life.ts';

const CONTROL_PLANE_ROLES = [CONTROL_PLANE_LABEL, MASTER_LABEL, 'node-role.kubernetes.io/etcd'];
/** NodeOutOfServiceVolumeDetach is on by default from this release. */
const FIRST_RELEASE = 'v1.26.0';
const TAINT = { key: OUT_OF_SERVICE, value: 'nodeshutdown', effect: 'NoExecute' };
const TAINT_PATH = ['spec', 'taints', { where: { key: TAINT.key, effect: TAINT.effect } }];

function objection(node: Node, pods: readonly Pod[], snapshot: Snapshot): string | undefined {
  const { name, labels } = node.metadata;
  if (isOutOfService(node)) return `${name} is already marked out of service.`;
  if (CONTROL_PLANE_ROLES.some((role) => role in labels)) {
    return `${name} is a control-plane or etcd node, so its recovery is for a person.`;
  }
  // No kubelet is newer than the control plane, so one new enough shows that it is too.
  const versions = snapshot.list(Nodes).map(({ status }) => status.nodeInfo.kubeletVersion ?? '');
  if (versions.every((version) => isOlder(version, FIRST_RELEASE))) {
    return 'Kubernetes before 1.26 does not act on the taint by default.';
  }
  const optOut = optOutAmong(pods, snapshot);
  return optOut && `The taint would remove every pod there. ${optOut}`;
}

export const outOfService: Remedy = {
  id: 'out-of-service',
  risk: 'high',
  title: 'Mark the node out of service',
  needs: [{ kind: Nodes, verb: 'patch' }],

  plan({ link, snapshot }) {
    const node = link.object.kind === 'Node' && snapshot.get(Nodes, link.object.metadata.name);
    if (!node) return undefined;
    const { name } = node.metadata;
    const pods = podsOn(name, snapshot).filter(
      (pod) => pod.metadata.deletionTimestamp || !isFinished(pod),
    );
    const terminating = pods.filter((pod) => pod.metadata.deletionTimestamp).length;
    const volumes = Math.max(
      node.status.volumesAttached.length,
      attachmentsOn(name, snapshot).length,
    );
    if (terminating + volumes === 0) return undefined;

    const refused = signOfLife(node, snapshot) ?? objection(node, pods, snapshot);
    if (refused) return refuse(refused);

    const detaches =
      volumes > 0 ? ` and detach ${plural(volumes, 'volume')} without an unmount` : '';
    return {
      title: `Mark ${name} out of service`,
      effect: `Kubernetes will force-delete ${plural(terminating, 'Terminating pod')}${detaches}, and evict any other pod there that does not tolerate the taint. The taint is removed when ${name} is Ready again.`,
      attest: attestOff(name),
      writes: [patch(node, snapshot, { path: TAINT_PATH, to: TAINT })],
      // No time limit: the taint is right for as long as the machine is off.
      temporary: { subject: name },
      irreversible: true,
      clearsWithinMs: 5 * MINUTE,
    };
  },

  // A kubelet may annotate its Node but not edit its taints, so all that a note can do is have this
  // taint removed once this very node is Ready.
  couldMake: (change, { name }, { subject, deadline }) =>
    isAtOneOf(change, [TAINT_PATH]) && change.from === undefined && subject === name && !deadline,

  isOver(name, snapshot) {
    const node = snapshot.get(Nodes, name);
    return node ? isReady(node) : snapshot.sees(Nodes);
  },
};
