import type { Node } from '../../cluster/objects/node.ts';
import { controllerOf, namesOf } from '../../cluster/objects/object.ts';
import { type Pod, Pods, type PodSpec } from '../../cluster/objects/pod.ts';
import {
  DaemonSets,
  Deployments,
  StatefulSets,
  type Workload,
} from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { workloadNameOf } from '../../diagnosis/owners.ts';
import { nodesThatFit } from '../../diagnosis/scheduling/fit.ts';
import { survey } from '../../diagnosis/scheduling/survey.ts';
import { listed } from '../../text/phrases.ts';
import { type Refusal, refuse, type Remedy, type Situation } from '../remedy.ts';

const EDITABLE = [Deployments, StatefulSets, DaemonSets];

export const POD_SPEC = ['spec', 'template', 'spec'];
export const TEMPLATE_RIGHTS: Remedy['needs'] = EDITABLE.map((kind) => ({ kind, verb: 'patch' }));

export function podIn({ link, snapshot }: Situation): Pod | undefined {
  const { kind, metadata } = link.object;
  return kind === 'Pod' ? snapshot.get(Pods, metadata.name, metadata.namespace) : undefined;
}

/** The workload whose template an edit must go to, since a pod's own spec cannot be changed. */
export function editableWorkloadOf(pod: Pod, snapshot: Snapshot): Workload | Refusal {
  if (!controllerOf(pod))
    return refuse('The pod has no controller, and its spec cannot be edited.');
  const { kind, name } = workloadNameOf(pod);
  const editable = EDITABLE.find((candidate) => candidate.kind === kind);
  if (!editable)
    return refuse(`The pod comes from ${kind} ${name}. Make the change where that is defined.`);
  const workload = snapshot.get(editable, name, pod.metadata.namespace);
  if (!workload) return refuse(`${kind} ${name} cannot be read.`);
  return workload.spec.paused
    ? refuse(`${name} is paused, so an edit would not roll out.`)
    : workload;
}

/** The nodes that the pod would fit with another spec, or what would still be in its way. */
export function fitWith(pod: Pod, spec: PodSpec, snapshot: Snapshot): Node[] | string {
  const changed = { ...pod, spec };
  const nodes = nodesThatFit(changed, snapshot);
  if (nodes.length > 0) return nodes;
  const { shelves, obstacles } = survey(changed, snapshot);
  const nearest = shelves[0]?.nearest.metadata.name;
  if (!nearest) return 'No node can be seen, so whether the pod would fit is unknown.';
  return `The pod would still fit no node: ${nearest} ${listed(obstacles.map(({ text }) => text))}.`;
}

export function rolloutEffect({ kind, metadata, spec }: Workload, nodes: Node[]): string {
  const fits = `The new pod will fit ${listed(namesOf(nodes))}.`;
  if (kind === 'StatefulSet' || spec.updateStrategy.type === 'OnDelete')
    return `${fits} A ${kind} may keep its Pending pod until that is recreated; then ${metadata.name} rolls out.`;
  return `${fits} Every pod of ${metadata.name} is replaced in a rollout.`;
}
