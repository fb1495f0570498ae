import type { NodeSelectorTerm, Requirement } from '../../cluster/objects/fields.ts';
import type { Node } from '../../cluster/objects/node.ts';
import type { PodSpec } from '../../cluster/objects/pod.ts';
import { meets } from '../selectors.ts';
import type { Constraint } from './constraint.ts';

export function requirementText({ key, operator, values }: Requirement): string {
  if (operator === 'Exists') return key;
  if (operator === 'DoesNotExist') return `!${key}`;
  if (operator === 'Gt' || operator === 'Lt')
    return `${key}${operator === 'Gt' ? '>' : '<'}${values.join()}`;
  if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values.join()}`;
  return `${key} ${operator.toLowerCase()} (${values.join(', ')})`;
}

export function asRequirements(labels: Readonly<Record<string, string>>): Requirement[] {
  return Object.entries(labels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
}

export function termsText(terms: readonly NodeSelectorTerm[]): string {
  return terms
    .map((term) => [...term.matchExpressions, ...term.matchFields].map(requirementText).join(', '))
    .join(' or ');
}

/** Terms are alternatives, and an empty one matches nothing. */
export function matchesTerms(terms: readonly NodeSelectorTerm[], { metadata }: Node): boolean {
  return terms.some(
    ({ matchExpressions, matchFields }) =>
      matchExpressions.length + matchFields.length > 0 &&
      matchExpressions.every((requirement) => meets(metadata.labels, requirement)) &&
      matchFields.every((requirement) => meets({ 'metadata.name': metadata.name }, requirement)),
  );
}

export function requiredTerms(spec: PodSpec): readonly NodeSelectorTerm[] | undefined {
  return spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution
    ?.nodeSelectorTerms;
}

/** Whether a node satisfies both the pod's nodeSelector and its required node affinity. */
export function selectsNode(spec: PodSpec, node: Node): boolean {
  for (const key in spec.nodeSelector) {
    if (node.metadata.labels[key] !== spec.nodeSelector[key]) return false;
  }
  const terms = requiredTerms(spec);
  return !terms || matchesTerms(terms, node);
}

/** A lone term's expressions must all hold, so each can be blamed by itself. */
function loneTerm(spec: PodSpec): NodeSelectorTerm | undefined {
  const [term, ...others] = requiredTerms(spec) ?? [];
  const isPlain = term && term.matchExpressions.length > 0 && term.matchFields.length === 0;
  return isPlain && others.length === 0 ? term : undefined;
}

/** What every node for this pod must have, whichever of its affinity terms is met. */
export function requiredLabels(spec: PodSpec): Requirement[] {
  return [...asRequirements(spec.nodeSelector), ...(loneTerm(spec)?.matchExpressions ?? [])];
}

export function labelConstraints(spec: PodSpec): Constraint[] {
  const constraints = requiredLabels(spec).map(labelConstraint);
  const terms = requiredTerms(spec);
  if (!terms || loneTerm(spec)) return constraints;

  const wants = termsText(terms);
  const affinity: Constraint = {
    type: 'label',
    key: wants,
    wants,
    allows: (node) => matchesTerms(terms, node),
    lack: () => `does not match the node affinity ${wants}`,
    change: () => 'widen the node affinity',
  };
  return [...constraints, affinity];
}

function labelConstraint(requirement: Requirement): Constraint {
  const { key } = requirement;
  const wants = requirementText(requirement);
  const has = (node: Node): string | undefined => node.metadata.labels[key];
  return {
    type: 'label',
    key: wants,
    wants,
    subject: key,
    allows: (node) => meets(node.metadata.labels, requirement),
    lack: (node) => (has(node) === undefined ? `lacks ${wants}` : `has ${key}=${has(node)}`),
    change: (node) =>
      has(node) === undefined
        ? `drop ${wants} from the pod, or label ${node.metadata.name} if it qualifies`
        : `let the pod accept ${key}=${has(node)}`,
  };
}
