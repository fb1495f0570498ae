import { NodeClaims } from '../../cluster/objects/karpenter.ts';
import type { Kind } from '../../cluster/objects/kind.ts';
import { Namespaces } from '../../cluster/objects/namespace.ts';
import { type Node, Nodes } from '../../cluster/objects/node.ts';
import type { KubeObject } from '../../cluster/objects/object.ts';
import { Pods } from '../../cluster/objects/pod.ts';
import { Services } from '../../cluster/objects/service.ts';
import { Attachments, Claims, Volumes } from '../../cluster/objects/storage.ts';
import { DaemonSets, Deployments, Jobs, StatefulSets } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { type Explainer, type Symptom, symptom } from '../blocker.ts';
import { explainDrain } from '../drains/drain.ts';
import { latestWarning, thoseThat } from '../indexes.ts';
import { explainDeletedNode } from '../provisioning/deleting-claims.ts';
import { kindsToSearch } from './any-kind.ts';
import { isPastDeadline } from './dead-node.ts';
import { explainFinalizers } from './finalizers.ts';
import { isMachinery } from './known-finalizers.ts';
import { awaitsReclaim } from './storage.ts';
import { explainTerminatingPod, isStateful } from './terminating-pod.ts';

const beingDeleted = thoseThat(({ metadata }) => metadata.deletionTimestamp);

function deleted<T extends KubeObject>(kind: Kind<T>, snapshot: Snapshot): T[] {
  return beingDeleted(kind, snapshot).filter((object) => isPastDeadline(object, snapshot));
}

export function findTerminatingPods(snapshot: Snapshot): Symptom[] {
  return deleted(Pods, snapshot).map((pod) =>
    symptom(
      isStateful(pod) ? 'stateful-pod-terminating' : 'pod-terminating',
      pod,
      pod.metadata.deletionTimestamp,
      { explain: explainTerminatingPod },
    ),
  );
}

export function findTerminatingNamespaces(snapshot: Snapshot): Symptom[] {
  return deleted(Namespaces, snapshot).map((namespace) =>
    symptom('namespace-terminating', namespace, namespace.metadata.deletionTimestamp),
  );
}

export function findTerminatingStorage(snapshot: Snapshot): Symptom[] {
  return [
    ...[...deleted(Claims, snapshot), ...deleted(Volumes, snapshot)].map((object) =>
      symptom('storage-terminating', object, object.metadata.deletionTimestamp),
    ),
    ...deleted(Attachments, snapshot).map((attachment) => {
      const { nodeName, source } = attachment.spec;
      const facts = { volume: source.persistentVolumeName, node: nodeName };
      return symptom('attachment-terminating', attachment, attachment.metadata.deletionTimestamp, {
        facts,
      });
    }),
  ];
}

export function findUnreclaimedVolumes(snapshot: Snapshot): Symptom[] {
  return snapshot
    .list(Volumes)
    .filter((volume) => awaitsReclaim(volume) && !volume.metadata.deletionTimestamp)
    .flatMap((volume) => {
      // Before 1.29 nothing records when a volume was released, and only a failure has a date.
      const since =
        volume.status.lastPhaseTransitionTime ?? latestWarning(volume, snapshot)?.firstTimestamp;
      return since ? symptom('volume-released', volume, since) : [];
    });
}

const NOTICED_ABOVE = new Set([Pods, Namespaces, Claims, Volumes, Attachments].map(({ id }) => id));
/** Watching every kind would cost the API server too much. The rest are met through their namespace. */
const WATCHED = [Nodes, Services, Deployments, StatefulSets, DaemonSets, Jobs];

/** Karpenter's nodes are noticed through their NodeClaims, but one can outlive its claim. */
export function findUnclaimedNodes(snapshot: Snapshot): Symptom[] {
  const isClaimed = ({ metadata }: Node): boolean =>
    snapshot.list(NodeClaims).some(({ status }) => status.nodeName === metadata.name);
  const explain: Explainer<Node> = (node) =>
    explainDeletedNode(node, snapshot) ??
    explainDrain(node, snapshot) ??
    explainFinalizers(node, snapshot);
  return deleted(Nodes, snapshot)
    .filter((node) => isMachinery(node) && !isClaimed(node))
    .map((node) =>
      symptom('object-terminating', node, node.metadata.deletionTimestamp, { explain }),
    );
}

export function findHeldObjects(snapshot: Snapshot): Symptom[] {
  return kindsToSearch(WATCHED, snapshot)
    .filter(({ id }) => !NOTICED_ABOVE.has(id))
    .flatMap((kind) => deleted(kind, snapshot))
    .filter((object) => !isMachinery(object))
    .map((object) =>
      symptom('object-terminating', object, object.metadata.deletionTimestamp, {
        explain: explainFinalizers,
      }),
    );
}
