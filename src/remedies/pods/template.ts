/** A pod's own spec cannot be changed, so its fixes go to the template that it came from. */
import { controllerOf } from '../../cluster/objects/object.ts';
import { type Pod, Pods, type PodSpec } from '../../cluster/objects/pod.ts';
import {
  DaemonSets,
  Deployments,
  StatefulSets,
  type Workload,
} from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { workloadNameOf } from '../../diagnosis/owners.ts';
import { MINUTE } from '../../text/duration.ts';
import { plural } from '../../text/phrases.ts';
import { type Refusal, refuse, type Remedy } from '../remedy.ts';
import { deletion } from '../writes/delete.ts';
import { applyChange, type Change } from '../writes/fields.ts';
import { patch } from '../writes/patch.ts';
import type { Write } from '../writes/registry.ts';
import { targetOf } from '../writes/write.ts';
import { refusalForClaims } from './claims-at-stake.ts';

const EDITABLE = [Deployments, StatefulSets, DaemonSets];
/** A running controller sees an edit within a second. */
const OBSERVED_WITHIN_MS = MINUTE;

export const TEMPLATE_RIGHTS: Remedy['needs'] = [
  ...EDITABLE.map((kind) => ({ kind, verb: 'patch' as const })),
  { kind: Pods, verb: 'delete' },
];

/** Below a StatefulSet's partition, a pod comes back at its old revision. */
export function isBelowPartition({ metadata }: Pod, { spec }: Workload): boolean {
  const ordinal = Number(/\d+$/.exec(metadata.name)?.[0]);
  return ordinal < (spec.updateStrategy.rollingUpdate.partition ?? 0);
}

/** Such a controller keeps a stuck pod, and remakes it unchanged until it has seen an edit. */
function keepsStuckPod({ kind, spec }: Workload): boolean {
  return kind === 'StatefulSet' || spec.updateStrategy.type === 'OnDelete';
}

/** Refuses a new template where no new pod would start until the `ready` ones had all stopped. */
export function refusalForOutage({ metadata, spec }: Workload, ready = 0): Refusal | undefined {
  if (spec.strategy.type !== 'Recreate' || ready === 0) return undefined;
  return refuse(
    `${metadata.name} uses the Recreate strategy, so this would first stop its ${plural(ready, 'Ready pod')}.`,
  );
}

export function editableWorkloadOf(pod: Pod, snapshot: Snapshot): Workload | Refusal {
  if (!controllerOf(pod))
    return refuse('The pod has no controller, and its spec cannot be edited.');
  const { kind, name } = workloadNameOf(pod);
  const editable = EDITABLE.find((candidate) => candidate.kind === kind);
  if (!editable)
    return refuse(`The pod comes from ${kind} ${name}. Make the change where that is defined.`);
  const workload = snapshot.get(editable, name, pod.metadata.namespace);
  if (!workload) return refuse(`${kind} ${name} cannot be read.`);
  if (workload.spec.paused) return refuse(`${name} is paused, so an edit would not roll out.`);
  if (isBelowPartition(pod, workload))
    return refuse(`The pod is below the partition of ${name}, so an edit would not reach it.`);
  const refusal = keepsStuckPod(workload)
    ? refusalForClaims(pod, snapshot)
    : refusalForOutage(workload, workload.status.readyReplicas);
  return refusal ?? workload;
}

export interface TemplateEdit {
  writes: Write[];
  /** What the edit does to the workload's pods, as a sentence. */
  rollout: string;
}

/** `changes` are within the pod spec. */
export function editTemplate(
  pod: Pod,
  workload: Workload,
  changes: readonly Change[],
  snapshot: Snapshot,
): TemplateEdit {
  const sets = changes.map(({ path, to }) => ({ path: ['spec', 'template', 'spec', ...path], to }));
  const edit = patch(workload, snapshot, ...sets);
  const { name } = workload.metadata;
  if (!keepsStuckPod(workload))
    return { writes: [edit], rollout: `Every pod of ${name} is replaced in a rollout.` };

  const isManual = workload.spec.updateStrategy.type === 'OnDelete';
  const target = targetOf(workload, snapshot);
  const others = isManual ? 'change only when they are deleted' : 'follow in a rollout';
  return {
    writes: [
      edit,
      { type: 'wait', target, until: 'observed', withinMs: OBSERVED_WITHIN_MS },
      deletion(pod, snapshot, { toRemake: true, unscheduled: !pod.spec.nodeName }),
    ],
    rollout: `${pod.metadata.name} is then recreated, with its persistent claims kept. The other pods of ${name} ${others}.`,
  };
}

/** Sets entries of the node selector, and gives a pod as it would then be. Undefined removes one. */
export function reselect(
  pod: Pod,
  entries: Record<string, string | undefined>,
  snapshot: Snapshot,
): (TemplateEdit & { workload: Workload; pod: Pod }) | Refusal {
  const workload = editableWorkloadOf(pod, snapshot);
  if ('refused' in workload) return workload;
  const name = `${workload.kind} ${workload.metadata.name}`;
  const written = workload.spec.template.spec.nodeSelector;
  const differs = Object.keys(entries).find((key) => written[key] !== pod.spec.nodeSelector[key]);
  if (differs)
    return refuse(`The pod's ${differs} selector is not what the template of ${name} says.`);

  const changes = Object.entries(entries).map(([key, to]) => ({ path: ['nodeSelector', key], to }));
  const spec = specWith(pod, changes);
  return { ...editTemplate(pod, workload, changes, snapshot), workload, pod: { ...pod, spec } };
}

export function specWith(pod: Pod, changes: readonly Change[]): PodSpec {
  const spec = JSON.parse(JSON.stringify(pod.spec)) as PodSpec;
  for (const change of changes) applyChange(spec, change);
  return spec;
}
