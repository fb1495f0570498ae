import type { LabelSelector } from '../../cluster/objects/fields.ts';
import { type Node, Nodes } from '../../cluster/objects/node.ts';
import { isFinished, type Pod, Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { groupBy } from '../indexes.ts';
import { selects } from '../selectors.ts';
import { perSnapshot } from './constraint.ts';
import type { Moves } from './moves.ts';
import { asRequirements, requirementText } from './node-labels.ts';

/** A pod that the scheduler counts, and its node. */
export interface Placed {
  pod: Pod;
  node: Node;
}

export function placedAmong(pods: readonly Pod[], snapshot: Snapshot): Placed[] {
  const nodes = snapshot.memo(nodesByName);
  const placed: Placed[] = [];
  for (const pod of pods) {
    const node = nodes.get(pod.spec.nodeName);
    if (node && !isFinished(pod)) placed.push({ pod, node });
  }
  return placed;
}

function nodesByName(snapshot: Snapshot): Map<string | undefined, Node> {
  return new Map(snapshot.list(Nodes).map((node) => [node.metadata.name, node]));
}

function placedPods(snapshot: Snapshot): Placed[] {
  return placedAmong(snapshot.list(Pods), snapshot);
}

const byLabel = perSnapshot<Map<string | undefined, Placed[]>>();

/** In every namespace. */
export function placedMatching(
  selector: LabelSelector | undefined,
  snapshot: Snapshot,
  moves?: Moves,
): Placed[] {
  const placed = selector ? selectedBy(selector, snapshot) : [];
  if (!moves) return placed;
  return [
    ...placed.filter(({ pod }) => !moves.gone.has(pod)),
    ...moves.arrived.filter(({ pod }) => selects(selector, pod.metadata.labels)),
  ];
}

/** One of the selector's labels narrows the search, where it has one. */
function selectedBy(selector: LabelSelector, snapshot: Snapshot): Placed[] {
  const all = snapshot.memo(placedPods);
  const indexed = requirementsOf(selector).find(({ operator }) => operator === 'In');
  if (!indexed) return all.filter(({ pod }) => selects(selector, pod.metadata.labels));

  const { key, values } = indexed;
  const index = byLabel(snapshot, key, () => groupBy(all, ({ pod }) => pod.metadata.labels[key]));
  return [...new Set(values)]
    .flatMap((value) => index.get(value) ?? [])
    .filter(({ pod }) => selects(selector, pod.metadata.labels));
}

export function requirementsOf(selector: LabelSelector): LabelSelector['matchExpressions'] {
  return [...asRequirements(selector.matchLabels), ...selector.matchExpressions];
}

export function selectorText(selector: LabelSelector | undefined): string {
  return selector ? requirementsOf(selector).map(requirementText).join(', ') || 'any' : 'none';
}

/** `node` for the hostname label, `zone` for a zone label, and otherwise the label's key. */
export function domainWord(topologyKey: string): string {
  if (topologyKey === 'kubernetes.io/hostname') return 'node';
  return /kubernetes\.io\/(zone|region)$/.exec(topologyKey)?.[1] ?? topologyKey;
}
