/** Why a VM that is running has not become a Node. */
import type { Machine } from '../../cluster/objects/cluster-api.ts';
import { type Node, Nodes } from '../../cluster/objects/node.ts';
import { isReady } from '../../cluster/objects/object.ts';
import { Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { latestWarning } from '../indexes.ts';
import { addressesOf, duplicateOf } from './addresses.ts';
import { allConditions, conditionWith, isError, messageIn, troubleIn } from './conditions.ts';
import { explainIdleController } from './controllers.ts';
import { explainEtcd } from './etcd.ts';
import { gistOf } from './gist.ts';
import { errorOf, explainProvided } from './provider.ts';
import { caFaultOf, describeFault } from './registry-cas.ts';
import {
  clusterKeyOf,
  clusterOf,
  controlPlaneMachines,
  controlPlaneOf,
  isControlPlane,
  isJoining,
  type Provided,
  referred,
} from './relations.ts';
import { loopStartOf } from './restart-loop.ts';
import { homeOf, placementOf } from './workload.ts';

const UNINITIALIZED_TAINT = 'node.cloudprovider.kubernetes.io/uninitialized';
const CLOUD_CONTROLLER = /cloud-controller-manager|(^|-)(cpi|ccm)-/;

export function explainFailedJoin(machine: Machine, snapshot: Snapshot): Blocker {
  const root = clusterKeyOf(machine);
  const { workload, node } = placementOf(machine, snapshot);
  const unmatched = node ? undefined : unmatchedNodeOf(machine, workload ?? snapshot, snapshot);
  if (unmatched) return explainUnmatchedNode(machine, unmatched, workload ?? snapshot);

  const isFirst =
    isControlPlane(machine) && controlPlaneMachines(machine, snapshot).every(isJoining);
  const cutOff = isFirst ? undefined : explainLostConnection(machine, snapshot);
  if (cutOff) return cutOff;
  if (node) {
    const unlinked = because('node-not-linked', { node: node.metadata.name }, { root });
    return explainIdleController(machine, snapshot) ?? unlinked;
  }

  const controlPlane = isControlPlane(machine) ? controlPlaneOf(machine, snapshot) : undefined;
  if (controlPlane && !isFirst && explainEtcd(controlPlane, snapshot)) {
    return waitingOn(controlPlane, { explain: explainEtcd });
  }
  const duplicate = duplicateOf(machine, snapshot);
  if (duplicate?.sameCluster) {
    return because('address-conflict', { ...duplicate }, { root: duplicate.address });
  }
  const fault = caFaultOf(machine, snapshot);
  if (fault?.untried) {
    const cause = fault.expired ? 'registry-ca-expired' : 'registry-ca-differs';
    return because(cause, { fault: describeFault(fault) }, { root });
  }

  const infrastructure = referred(machine.spec.infrastructureRef, machine, snapshot);
  if (infrastructure && errorOf(infrastructure))
    return waitingOn(infrastructure, { explain: explainProvided });

  const loopStart = loopStartOf(machine, snapshot);
  const since =
    loopStart ?? conditionWith(machine, 'InfrastructureReady', 'True')?.lastTransitionTime;
  const { host, port = 6443 } = clusterOf(machine, snapshot)?.spec.controlPlaneEndpoint ?? {};
  const facts = {
    providerID: machine.spec.providerID,
    endpoint: host,
    port,
    isFirst,
    nodesUnread: !workload,
    loops: Boolean(loopStart),
    report: reportOnJoin(machine, snapshot),
  };
  return because('node-never-joined', facts, { root, since });
}

/** Rancher repeats in these conditions what its agent on the host waits for. */
const FROM_HOST = ['Reconciled', 'PlanApplied'];

/** Anything that says more than that there is no Node. */
function reportOnJoin(machine: Machine, snapshot: Snapshot): string {
  const config = referred(machine.spec.bootstrap.configRef, machine, snapshot);
  const telling = [...allConditions(machine), ...allConditions(config ?? {})].filter(
    (condition) => FROM_HOST.includes(condition.type) || isError(condition),
  );
  return gistOf(messageIn(troubleIn(telling)) || messageIn(latestWarning(machine, snapshot)));
}

/** Cluster API can neither link nor drain Nodes while it cannot reach their API server. */
export function explainLostConnection(object: Provided, snapshot: Snapshot): Blocker | undefined {
  const cluster = clusterOf(object, snapshot);
  const lost =
    (cluster && conditionWith(cluster, 'RemoteConnectionProbe', 'False')) ??
    allConditions(object).find(({ reason }) => reason === 'ConnectionDown');
  if (!lost) return undefined;
  const facts = { endpoint: cluster?.spec.controlPlaneEndpoint.host, message: messageIn(lost) };
  return because('workload-cluster-cut-off', facts, { root: clusterKeyOf(object) });
}

function unclaimedNodes(workload: Snapshot): Node[] {
  return workload.list(Nodes).filter((node) => !homeOf(node));
}

/** A Node that is this Machine's by its name, or by its address while nothing else claims it. */
export function unmatchedNodeOf(
  machine: Machine,
  workload: Snapshot,
  snapshot: Snapshot,
): Node | undefined {
  const addresses = addressesOf(machine, snapshot);
  const names = [machine.metadata.name, machine.spec.infrastructureRef?.name];
  return workload.memo(unclaimedNodes).find((node) => {
    if (names.includes(node.metadata.name.split('.')[0])) return true;
    return (
      !node.spec.providerID &&
      node.status.addresses.some(({ address }) => addresses.includes(address))
    );
  });
}

function explainUnmatchedNode(machine: Machine, node: Node, workload: Snapshot): Blocker {
  const facts = {
    node: node.metadata.name,
    wanted: machine.spec.providerID,
    found: node.spec.providerID,
    uninitialized: node.spec.taints.some(({ key }) => key === UNINITIALIZED_TAINT),
  };
  const more = { root: clusterKeyOf(machine), alsoStuck: [node] };
  if (node.spec.providerID) return because('provider-id-differs', facts, more);

  const reason = because('provider-id-missing', facts, more);
  const controllers = workload.list(Pods).filter((pod) => CLOUD_CONTROLLER.test(pod.metadata.name));
  const [pod] = controllers;
  return pod && !controllers.some(isReady)
    ? waitingOn(pod, { reason, snapshot: workload })
    : reason;
}
