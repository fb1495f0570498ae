import { Namespaces } from '../../cluster/objects/namespace.ts';
import type { Node } from '../../cluster/objects/node.ts';
import { type Pod, type PodAffinityTerm, Pods } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { SelectorIndex, selects } from '../selectors.ts';
import { type Constraint, lazily, perSnapshot } from './constraint.ts';
import type { Moves } from './moves.ts';
import { domainWord, type Placed, placedAmong, placedMatching, selectorText } from './placed.ts';

/** A term, with the namespace that it means when it names none. */
interface Rule {
  term: PodAffinityTerm;
  home: string | undefined;
}

function rulesOf(pod: Pod, kind: 'podAffinity' | 'podAntiAffinity'): Rule[] {
  const terms = pod.spec.affinity?.[kind]?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  return terms.map((term) => ({ term, home: pod.metadata.namespace }));
}

function staysHome({ namespaces, namespaceSelector }: PodAffinityTerm): boolean {
  return namespaces.length === 0 && !namespaceSelector;
}

function covers({ term, home }: Rule, { metadata }: Pod, snapshot: Snapshot): boolean {
  const { namespaces, namespaceSelector, labelSelector } = term;
  const { namespace = '', labels } = metadata;
  if (staysHome(term)) return namespace === home && selects(labelSelector, labels);
  if (!selects(labelSelector, labels)) return false;
  if (namespaces.includes(namespace)) return true;
  if (!namespaceSelector) return false;
  const known = snapshot.get(Namespaces, namespace)?.metadata.labels;
  return selects(namespaceSelector, known ?? { 'kubernetes.io/metadata.name': namespace });
}

function coveredByAll(rules: Rule[], snapshot: Snapshot, moves?: Moves): Placed[] {
  return placedMatching(rules[0]?.term.labelSelector, snapshot, moves).filter(({ pod }) =>
    rules.every((rule) => covers(rule, pod, snapshot)),
  );
}

/** One pod for each value of the topology label that has any. */
type Occupants = Map<string | undefined, Pod>;

function occupy(occupants: Occupants, { pod, node }: Placed, topologyKey: string): Occupants {
  const domain = node.metadata.labels[topologyKey];
  return domain === undefined ? occupants : occupants.set(domain, pod);
}

function occupantsOf(placed: Placed[], topologyKey: string): Occupants {
  return placed.reduce<Occupants>((found, one) => occupy(found, one, topologyKey), new Map());
}

export function affinityConstraints(pod: Pod, snapshot: Snapshot, moves?: Moves): Constraint[] {
  const attracting = rulesOf(pod, 'podAffinity');
  return [
    ...(attracting.length > 0 ? [attraction(pod, attracting, snapshot, moves)] : []),
    ...rulesOf(pod, 'podAntiAffinity').map((rule) => avoidance(rule, snapshot, moves)),
    ...[ANY_NAMESPACE, pod.metadata.namespace ?? '']
      .flatMap((reach) =>
        repellers(snapshot, reach, () => repellersWith(reach, snapshot)).selecting(
          pod.metadata.labels,
        ),
      )
      .filter(({ rule }) => covers(rule, pod, snapshot))
      .map((repeller) => repulsion(repeller, moves)),
  ];
}

/** Only a pod that matches every term counts, and the first of a group that wants itself may go anywhere. */
function attraction(pod: Pod, rules: Rule[], snapshot: Snapshot, moves?: Moves): Constraint {
  const keys = rules.map(({ term }) => term.topologyKey);
  const wantsItself = rules.every((rule) => covers(rule, pod, snapshot));
  const found = lazily(() => {
    const partners = coveredByAll(rules, snapshot, moves);
    const occupants = keys.map((key) => occupantsOf(partners, key));
    return { occupants, none: occupants.every(({ size }) => size === 0) };
  });
  const partner = rules.map(({ term }) => selectorText(term.labelSelector)).join(', ');
  const where = [...new Set(keys.map(domainWord))].join(' and ');
  const missingKey = (node: Node): string | undefined =>
    keys.find((key) => node.metadata.labels[key] === undefined);

  return {
    type: 'affinity',
    key: JSON.stringify([rules, wantsItself]),
    wants: `a pod with ${partner} in the same ${where}`,
    subject: keys[0],
    allows(node) {
      if (missingKey(node)) return false;
      const { occupants, none } = found();
      if (none) return wantsItself;
      return keys.every((key, at) => occupants[at]?.has(node.metadata.labels[key]));
    },
    lack(node) {
      if (missingKey(node)) return `lacks the label ${missingKey(node)} for the pod affinity`;
      return found().none
        ? `fails the pod affinity, as no pod with ${partner} is placed anywhere`
        : `fails the pod affinity to ${partner}`;
    },
    change: () => `run a pod with ${partner} there, or make the affinity preferred`,
  };
}

function keptApart(
  rule: Rule,
  occupants: () => Occupants,
): Constraint & { rival(node: Node): string } {
  const { topologyKey, labelSelector } = rule.term;
  const where = domainWord(topologyKey);
  const rival = (node: Node): string =>
    occupants().get(node.metadata.labels[topologyKey])?.metadata.name ?? '';
  return {
    type: 'anti-affinity',
    key: JSON.stringify(rule),
    wants: `a ${where} with no pod labelled ${selectorText(labelSelector)}`,
    subject: topologyKey,
    rival,
    allows: (node) => !occupants().has(node.metadata.labels[topologyKey]),
    lack: (node) =>
      `${where === 'node' ? 'runs' : `shares its ${where} with`} ${rival(node)} (anti-affinity)`,
    change: () => `add a ${where}, or run fewer replicas`,
  };
}

function avoidance(rule: Rule, snapshot: Snapshot, moves?: Moves): Constraint {
  return keptApart(
    rule,
    lazily(() => occupantsOf(coveredByAll([rule], snapshot, moves), rule.term.topologyKey)),
  );
}

interface Repeller {
  key: string;
  rule: Rule;
  holders: Placed[];
}

const ANY_NAMESPACE = '*';

/** The namespace whose pods a pod's anti-affinity can keep away. */
function reachOf(pod: Pod): string | undefined {
  const rules = rulesOf(pod, 'podAntiAffinity');
  if (rules.length === 0) return undefined;
  return rules.every(({ term }) => staysHome(term))
    ? (pod.metadata.namespace ?? '')
    : ANY_NAMESPACE;
}

const repellers = perSnapshot<SelectorIndex<Repeller>>();

/** Anti-affinity works both ways: a placed pod's rule keeps newcomers away too. */
function repellersWith(reach: string, snapshot: Snapshot): SelectorIndex<Repeller> {
  const found = new Map<string, Repeller>();
  let last: Repeller | undefined;
  for (const placed of placedAmong(snapshot.having(Pods, reachOf, reach), snapshot)) {
    for (const rule of rulesOf(placed.pod, 'podAntiAffinity')) {
      // Replicas come one after the other, and share their terms.
      if (last?.rule.term !== rule.term || last.rule.home !== rule.home) {
        const key = JSON.stringify([reach, rule]);
        last = found.get(key) ?? { key, rule, holders: [] };
        found.set(key, last);
      }
      last.holders.push(placed);
    }
  }
  return new SelectorIndex(found.values(), ({ rule }) => rule.term.labelSelector);
}

function repulsion({ key, rule, holders }: Repeller, moves?: Moves): Constraint {
  const apart = keptApart(
    rule,
    lazily(() => occupantsOf(moves?.follow(holders) ?? holders, rule.term.topologyKey)),
  );
  const where = domainWord(rule.term.topologyKey);
  return {
    ...apart,
    key: `theirs ${key}`,
    wants: `a ${where} where no running pod's own rule excludes ${selectorText(rule.term.labelSelector)}`,
    change: (node) => `add a ${where}, or stop ${apart.rival(node)} first`,
  };
}
