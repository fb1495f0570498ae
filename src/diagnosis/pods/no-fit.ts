import { type Node, Nodes } from '../../cluster/objects/node.ts';
import { controllerOf } from '../../cluster/objects/object.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { listed } from '../../text/phrases.ts';
import { because, type Blocker, type Facts, waitingOn } from '../blocker.ts';
import { isDown, waitingOnDeadNode } from '../deletions/dead-node.ts';
import { type Constraint, type ObstacleType, perSnapshot } from '../scheduling/constraint.ts';
import { nodesAllowedBy, obstaclesAmong } from '../scheduling/fit.ts';
import { labelMeantBy, valuesOfLabel } from '../scheduling/label-slips.ts';
import { requiredLabels, requirementText } from '../scheduling/node-labels.ts';
import type { Shelf, Survey } from '../scheduling/survey.ts';
import { failingPluginFor } from './node-agents.ts';
import { overstayerIn, ownPartIn } from './own-part.ts';

const CAUSES: Record<ObstacleType, string> = {
  volume: 'volume-out-of-reach',
  label: 'no-node-has-label',
  device: 'resource-not-offered',
  taint: 'taint-not-tolerated',
  size: 'request-exceeds-nodes',
  down: 'nodes-unhealthy',
  cordon: 'nodes-cordoned',
  affinity: 'pod-affinity-unmet',
  'anti-affinity': 'anti-affinity-unmet',
  spread: 'spread-unmet',
  port: 'host-port-taken',
  slots: 'pod-limit-reached',
  room: 'nodes-full',
};

const answers = perSnapshot<Blocker, Survey>();

/** Why a pod fits no node, told from the node that comes nearest. */
export function explainNoFit(pod: Pod, found: Survey, snapshot: Snapshot): Blocker | undefined {
  const [shelf] = found.shelves;
  if (!shelf) return undefined;
  const shared = answers(snapshot, found, () => blockerFor(pod, found, shelf, snapshot));
  const blocker = { ...shared, facts: { ...shared.facts, ...ownPartIn(pod, shelf, snapshot) } };
  // Each of a DaemonSet's pods is pinned to its own node, and would be an incident of its own.
  return controllerOf(pod)?.kind === 'DaemonSet' ? { ...blocker, root: undefined } : blocker;
}

function blockerFor(pod: Pod, found: Survey, shelf: Shelf, snapshot: Snapshot): Blocker {
  const { constraint, nearest } = shelf;
  const facts = factsOf(found, shelf, snapshot);
  if (isPlace(constraint)) return explainNoPlace(pod, found, facts, snapshot);

  const reason = because(CAUSES[constraint.type], facts, { root: rootOf(found, shelf) });
  const plugin =
    constraint.type === 'device' && failingPluginFor(constraint.subject ?? '', snapshot);
  const culprit = plugin || overstayerIn(pod, shelf, snapshot);
  if (culprit) return waitingOn(culprit, { reason });
  const lost = constraint.type === 'down' ? nearest : nodeThatWouldDo(found);
  return lost && isDown(lost) ? waitingOnDeadNode(lost, { reason }) : reason;
}

/** Labels and volumes say where a pod belongs; the rest is about whether it is let in. */
function isPlace({ type }: Constraint): boolean {
  return type === 'label' || type === 'volume';
}

/** A node that the pod would fit if only it were healthy. */
export function nodeThatWouldDo({ shelves, constraints }: Survey): Node | undefined {
  const node = shelves.find(({ constraint }) => constraint.type === 'down')?.nearest;
  return node && obstaclesAmong(constraints, node).length === 1 ? node : undefined;
}

/** Workloads that lack the same thing among the same nodes are one incident. */
function rootOf({ constraints }: Survey, { constraint, nearest }: Shelf): string | undefined {
  switch (constraint.type) {
    case 'room':
    case 'slots':
    case 'cordon':
    case 'down':
      return `among ${placeText(constraints.filter(({ key }) => key !== 'kubernetes.io/os=linux'))}`;
    case 'taint':
      return constraint.lack(nearest);
    case 'device':
      return constraint.subject;
    default:
      return undefined;
  }
}

function placeText(constraints: Constraint[]): string {
  const texts = constraints
    .filter(isPlace)
    .map(({ type, wants }) =>
      type === 'volume' ? `${wants} (its volume's node affinity)` : wants,
    );
  return listed([...new Set(texts)]);
}

function factsOf(found: Survey, { constraint, nearest, count }: Shelf, snapshot: Snapshot): Facts {
  const { obstacles, constraints, shelves } = found;
  const node = nearest.metadata.name;
  const [lack, ...also] = obstacles.map(({ text }) => text);
  const others = shelves.slice(1).filter(isWorthTelling).slice(0, 2).map(shelfText);
  const rest = [
    also.length > 0 ? `That node also ${listed(also)}.` : '',
    others.length > 0 ? `Elsewhere, ${others.join('; ')}.` : '',
  ];
  return {
    node,
    lack,
    alike: count,
    total: snapshot.list(Nodes).length,
    wants: constraint.wants,
    subject: constraint.subject,
    place: placeText(constraints).replace('metadata.name=', 'the name '),
    obstacles: listed(
      obstacles.map(({ text }) => text),
      Infinity,
    ),
    rest: rest.join(' ').trim(),
    change: obstacles.map((obstacle) => obstacle.constraint.change(nearest)).join('; and '),
  };
}

/** Nobody expects a pod on the control plane, or on nodes that it does not select. */
function isWorthTelling({ constraint, nearest }: Shelf): boolean {
  if (isPlace(constraint) || constraint.type === 'device') return false;
  return !/taint node-role\.kubernetes\.io\/(control-plane|master)/.test(constraint.lack(nearest));
}

function shelfText({ constraint, nearest, count }: Shelf): string {
  const like = count > 1 ? `, much like ${count - 1} more` : '';
  return `${nearest.metadata.name} ${constraint.lack(nearest)}${like}`;
}

function explainNoPlace(pod: Pod, found: Survey, facts: Facts, snapshot: Snapshot): Blocker {
  const conflict = smallestConflict(found.constraints.filter(isPlace), snapshot);
  const [only] = conflict;
  if (!only || conflict.length > 1) {
    const needs = conflict.map((constraint) => {
      const origin = constraint.type === 'volume' ? ` for its volume ${constraint.subject}` : '';
      return `${constraint.wants}${origin} (on ${nodesAllowedBy([constraint], snapshot).length})`;
    });
    return because('impossible-together', { ...facts, needs }, { root: placeText(conflict) });
  }

  const { wants, subject, type } = only;
  const requirement = requiredLabels(pod.spec).find((one) => requirementText(one) === wants);
  const meant = requirement && labelMeantBy(requirement, snapshot);
  const unmet = found.obstacles.filter(({ constraint }) => constraint !== only);
  const also = unmet.length > 0 ? listed(unmet.map(({ text }) => text)) : null;
  return because(
    CAUSES[type],
    {
      ...facts,
      wants,
      subject,
      also,
      meant: meant && `${meant.key}=${meant.value}`,
      values: requirement ? valuesOfLabel(requirement.key, snapshot) : [],
    },
    { root: wants },
  );
}

/** Constraints that no node meets together, of which none can be left out. */
function smallestConflict(constraints: Constraint[], snapshot: Snapshot): Constraint[] {
  const isImpossible = (some: Constraint[]): boolean => nodesAllowedBy(some, snapshot).length === 0;
  const alone = constraints.find((constraint) => isImpossible([constraint]));
  if (alone) return [alone];
  return constraints.reduce((kept, candidate) => {
    const without = kept.filter((constraint) => constraint !== candidate);
    return isImpossible(without) ? without : kept;
  }, constraints);
}
