import { type Node, Nodes } from '../../cluster/objects/node.ts';
import type { Pod, SpreadConstraint } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { groupBy } from '../indexes.ts';
import { selects } from '../selectors.ts';
import { type Constraint, lazily, perSnapshot } from './constraint.ts';
import type { Moves } from './moves.ts';
import { requiredTerms, selectsNode } from './node-labels.ts';
import { domainWord, placedMatching, requirementsOf } from './placed.ts';
import { CORDON, untolerated } from './taints.ts';

export function spreadConstraints(pod: Pod, snapshot: Snapshot, moves?: Moves): Constraint[] {
  const hard = pod.spec.topologySpreadConstraints.filter(
    ({ whenUnsatisfiable }) => whenUnsatisfiable !== 'ScheduleAnyway',
  );
  const keys = hard.map(({ topologyKey }) => topologyKey);
  return hard.map((rule) => spreadConstraint(rule, keys, pod, snapshot, moves));
}

const domainSets = perSnapshot<Map<string | undefined, Node[]>>();

function spreadConstraint(
  rule: SpreadConstraint,
  allKeys: string[],
  { metadata, spec }: Pod,
  snapshot: Snapshot,
  moves?: Moves,
): Constraint {
  const { topologyKey, maxSkew, minDomains = 1, labelSelector, matchLabelKeys } = rule;
  const own = Object.entries(metadata.labels).filter(([key]) => matchLabelKeys.includes(key));
  const selector = labelSelector && {
    ...labelSelector,
    matchLabels: { ...labelSelector.matchLabels, ...Object.fromEntries(own) },
  };
  const itself = Number(selects(selector, metadata.labels));
  const heedsLabels = rule.nodeAffinityPolicy !== 'Ignore';
  const heedsTaints = rule.nodeTaintsPolicy === 'Honor';
  const scope = JSON.stringify([
    topologyKey,
    allKeys,
    heedsLabels && [spec.nodeSelector, requiredTerms(spec)],
    heedsTaints && spec.tolerations,
  ]);
  const domainOf = (node: Node): string | undefined => node.metadata.labels[topologyKey];
  const isCounted = (node: Node): boolean =>
    allKeys.every((key) => node.metadata.labels[key] !== undefined) &&
    (!heedsLabels || selectsNode(spec, node)) &&
    (!heedsTaints || untolerated(spec, node.spec.taints).length === 0);

  const tally = lazily(() => {
    const domains = domainSets(snapshot, scope, () =>
      groupBy(snapshot.list(Nodes).filter(isCounted), domainOf),
    );
    // A cordon is a taint, so the node that is being drained stops counting.
    const left =
      heedsTaints && untolerated(spec, [CORDON]).length > 0 ? moves?.cordoned : undefined;
    const isLeft = (node: Node): boolean => node === left;
    const size =
      domains.size - Number((left && domains.get(domainOf(left))?.every(isLeft)) ?? false);
    const counts = new Map<string | undefined, number>();
    // Here, unlike anywhere else, an empty selector counts no pod.
    const isEmpty = !selector || requirementsOf(selector).length === 0;
    for (const { pod, node } of isEmpty ? [] : placedMatching(selector, snapshot, moves)) {
      const { namespace, deletionTimestamp } = pod.metadata;
      if (namespace !== metadata.namespace || deletionTimestamp) continue;
      if (!isCounted(node) || isLeft(node)) continue;
      counts.set(domainOf(node), (counts.get(domainOf(node)) ?? 0) + 1);
    }
    // A replacement may be on a node that is yet to be made.
    const added = [...counts.keys()].filter((domain) => !domains.has(domain)).length;
    const hasEmpty = size + added < minDomains || counts.size < size + added;
    return { domains, counts, least: hasEmpty ? 0 : Math.min(...counts.values()) };
  });
  const countOn = (node: Node): number => tally().counts.get(domainOf(node)) ?? 0;
  const skewOn = (node: Node): number => countOn(node) + itself - tally().least;
  const where = domainWord(topologyKey);

  function emptiest(): string {
    const { domains, counts, least } = tally();
    if (domains.size < minDomains) return `minDomains is ${minDomains}, with ${domains.size} found`;
    const [first] = [...domains.keys()]
      .filter((one) => (counts.get(one) ?? 0) === least)
      .map(String)
      .sort();
    return `${first} has ${least}`;
  }

  return {
    type: 'spread',
    key: JSON.stringify([scope, metadata.namespace, selector, maxSkew, minDomains, itself]),
    wants: `an even spread by ${where} (maxSkew ${maxSkew})`,
    subject: topologyKey,
    allows: (node) => domainOf(node) !== undefined && skewOn(node) <= maxSkew,
    lack: (node) =>
      domainOf(node) === undefined
        ? `lacks the label ${topologyKey} for the topology spread`
        : `would break the topology spread (${domainOf(node)} has ${countOn(node)}, ${emptiest()})`,
    change: (node) =>
      domainOf(node) === undefined
        ? `label the nodes with ${topologyKey}, or spread with ScheduleAnyway`
        : `raise maxSkew to ${skewOn(node)}, or add a usable node in the emptiest ${where}`,
  };
}
