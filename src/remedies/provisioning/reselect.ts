import type { Pod } from '../../cluster/objects/pod.ts';
import type { Workload } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { editableWorkloadOf, POD_SPEC } from '../pods/template.ts';
import { type Refusal, refuse } from '../remedy.ts';
import { patch } from '../writes/patch.ts';
import type { Write } from '../writes/registry.ts';

export interface Reselection {
  workload: Workload;
  /** A pod as the edited template would make it. */
  pod: Pod;
  writes: Write[];
  /** What the edit does to the workload's pods, as a sentence. */
  rollout: string;
}

function rolloutOf({ kind, spec }: Workload): string {
  return kind === 'StatefulSet' || spec.updateStrategy.type === 'OnDelete'
    ? `Its pods are rolled out again, but a ${kind} may keep the stuck one until that is deleted.`
    : 'Its pods are rolled out again.';
}

/** Sets entries of the node selector that a pod's workload gives its pods. Undefined removes one. */
export function reselect(
  pod: Pod,
  entries: Record<string, string | undefined>,
  snapshot: Snapshot,
): Reselection | Refusal {
  const workload = editableWorkloadOf(pod, snapshot);
  if ('refused' in workload) return workload;
  const name = `${workload.kind} ${workload.metadata.name}`;
  const written = workload.spec.template.spec.nodeSelector;
  const differs = Object.keys(entries).find((key) => written[key] !== pod.spec.nodeSelector[key]);
  if (differs)
    return refuse(`The pod's ${differs} selector is not what the template of ${name} says.`);

  const selected = Object.entries({ ...pod.spec.nodeSelector, ...entries });
  const nodeSelector = Object.fromEntries(
    selected.filter((entry): entry is [string, string] => entry[1] !== undefined),
  );
  const sets = Object.entries(entries).map(([key, to]) => ({
    path: [...POD_SPEC, 'nodeSelector', key],
    to,
  }));
  return {
    workload,
    pod: { ...pod, spec: { ...pod.spec, nodeSelector } },
    writes: [patch(workload, snapshot, ...sets)],
    rollout: rolloutOf(workload),
  };
}
