import { controllerOf } from '../cluster/objects/object.ts';
import type { Pod } from '../cluster/objects/pod.ts';
import { because, type Blocker } from '../diagnosis/blocker.ts';
import type { Constraint } from '../diagnosis/scheduling/constraint.ts';
import { obstaclesAmong } from '../diagnosis/scheduling/fit.ts';
import { shelve } from '../diagnosis/scheduling/survey.ts';
import { keeperOf } from './keeper.ts';
import { needsOf } from './placement.ts';
import type { Rehearsal } from './rehearsal.ts';

/** Why nothing takes an evicted pod's place, once the drain has gone as far as it can. */
export function explainUnreplaced(pod: Pod, rehearsal: Rehearsal): Blocker {
  if (!controllerOf(pod)) return because('pod-not-recreated');
  const { node, snapshot, homeless, moves } = rehearsal;
  const drained = node.metadata.name;
  const elsewhere: Constraint = {
    type: 'cordon',
    key: '',
    wants: 'another node',
    allows: (other) => other !== node,
    lack: () => 'is being drained',
    change: () => 'add a node',
  };
  // The survey remembers verdicts by key, and these hold for this drain alone.
  const needs = [elsewhere, ...needsOf(pod, rehearsal)].map((need) => ({
    ...need,
    key: `${need.key} without ${drained}`,
  }));
  const shelf = shelve(needs, snapshot).find(({ nearest }) => nearest !== node);
  const obstacles = shelf ? obstaclesAmong(needs, shelf.nearest) : [];
  const reason = because('replacement-fits-nowhere', {
    drained,
    maySurge: !rehearsal.surge && keeperOf(node) === 'Cluster API',
    nearest: shelf?.nearest.metadata.name,
    obstacles: obstacles.map(({ text }) => text),
    taken: moves.arrived.filter((one) => one.node === shelf?.nearest).length,
    isFull: obstacles.some(({ type }) => type === 'room' || type === 'slots'),
    changes: shelf ? obstacles.map(({ constraint }) => constraint.change(shelf.nearest)) : [],
  });
  return { ...reason, next: homeless.get(pod)?.next };
}
