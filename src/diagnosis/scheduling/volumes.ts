import type { NodeSelectorTerm } from '../../cluster/objects/fields.ts';
import type { Node } from '../../cluster/objects/node.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import {
  type Claim,
  Claims,
  StorageClasses,
  type Volume,
  Volumes,
} from '../../cluster/objects/storage.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { claimNamesOf } from '../deletions/claim-users.ts';
import { groupBy } from '../indexes.ts';
import { amountOf } from '../quantity.ts';
import { selects } from '../selectors.ts';
import type { Constraint } from './constraint.ts';
import { matchesTerms, termsText } from './node-labels.ts';

export const NO_PROVISIONER = 'kubernetes.io/no-provisioner';

function claimsOf(pod: Pod, snapshot: Snapshot): Claim[] {
  return claimNamesOf(pod).flatMap(
    (name) => snapshot.get(Claims, name, pod.metadata.namespace) ?? [],
  );
}

export function classNameOf({ metadata, spec }: Claim): string | undefined {
  return metadata.annotations['volume.beta.kubernetes.io/storage-class'] ?? spec.storageClassName;
}

/** Only those that no claim is bound to. */
export function volumesByClass(snapshot: Snapshot): Map<string, Volume[]> {
  const unbound = snapshot.list(Volumes).filter(({ status }) => status.phase !== 'Bound');
  return groupBy(unbound, ({ spec }) => spec.storageClassName ?? '');
}

/** The volumes of a claim's class that no claim is bound to. */
export function spareVolumes(claim: Claim, snapshot: Snapshot): Volume[] {
  return snapshot.memo(volumesByClass).get(classNameOf(claim) ?? '') ?? [];
}

/** Completes "pv-1 …". Undefined when the claim could bind to the volume. */
export function mismatchOf({ metadata, spec, status }: Volume, claim: Claim): string | undefined {
  const { name, namespace, uid } = claim.metadata;
  const holder = spec.claimRef;
  const isOwn =
    holder?.name === name && holder.namespace === namespace && (!holder.uid || holder.uid === uid);
  if (holder && !isOwn)
    return `is ${status.phase ?? 'reserved'}, with a claimRef to ${holder.namespace}/${holder.name}`;
  const wanted = claim.spec.resources.requests.storage;
  if (amountOf('storage', spec.capacity.storage) < amountOf('storage', wanted))
    return `holds only ${spec.capacity.storage}`;
  // A volume that is named or reserved is bound whatever its labels.
  const selector = isOwn || claim.spec.volumeName ? undefined : claim.spec.selector;
  if (selector && !selects(selector, metadata.labels))
    return "lacks the labels in the claim's selector";
  const mode = claim.spec.accessModes.find((one) => !spec.accessModes.includes(one));
  return mode && `does not offer ${mode}`;
}

export function volumeConstraints(pod: Pod, snapshot: Snapshot): Constraint[] {
  return claimsOf(pod, snapshot).flatMap((claim) => {
    if (!claim.spec.volumeName) return unboundConstraint(claim, snapshot) ?? [];
    const volume = snapshot.get(Volumes, claim.spec.volumeName);
    return volume ? boundConstraints(claim, volume) : [];
  });
}

function reach(claim: Claim, wants: string, allows: Constraint['allows']): Constraint {
  return {
    type: 'volume',
    key: wants,
    wants,
    subject: claim.metadata.name,
    allows,
    lack: () => `is out of the volume's reach (${wants})`,
    change: () => `bring up a node with ${wants}`,
  };
}

const within = (claim: Claim, terms: readonly NodeSelectorTerm[]): Constraint =>
  reach(claim, termsText(terms), (node) => matchesTerms(terms, node));

const ZONE_LABELS = ['zone', 'region'].flatMap((level) => [
  `topology.kubernetes.io/${level}`,
  `failure-domain.beta.kubernetes.io/${level}`,
]);

function boundConstraints(claim: Claim, volume: Volume): Constraint[] {
  const terms = volume.spec.nodeAffinity?.required?.nodeSelectorTerms;
  // Older volumes say where they are by label, which binds only nodes that have such labels.
  const byLabel = ZONE_LABELS.flatMap((key) => {
    const places = volume.metadata.labels[key];
    if (!places) return [];
    const current = key.replace('failure-domain.beta', 'topology');
    const allows = ({ metadata: { labels } }: Node): boolean =>
      ZONE_LABELS.every((label) => labels[label] === undefined) ||
      places.split('__').includes(labels[key] ?? labels[current] ?? '');
    return { ...reach(claim, `${key}=${places}`, allows), key: `label ${key}=${places}` };
  });
  return terms ? [within(claim, terms), ...byLabel] : byLabel;
}

/** A claim that waits for its pod needs a spare volume near the node, or a class that can make one there. */
function unboundConstraint(claim: Claim, snapshot: Snapshot): Constraint | undefined {
  const storageClass = snapshot.get(StorageClasses, classNameOf(claim));
  if (storageClass?.volumeBindingMode !== 'WaitForFirstConsumer') return undefined;
  const provisions = storageClass.provisioner !== NO_PROVISIONER;
  if (provisions && storageClass.allowedTopologies.length === 0) return undefined;

  const spare = spareVolumes(claim, snapshot).filter((volume) => !mismatchOf(volume, claim));
  const places = spare.map(({ spec }) => spec.nodeAffinity?.required?.nodeSelectorTerms);
  if (places.includes(undefined)) return undefined;
  const topologies = storageClass.allowedTopologies.map(({ matchLabelExpressions }) => ({
    matchExpressions: matchLabelExpressions.map((label) => ({ ...label, operator: 'In' })),
    matchFields: [],
  }));
  const terms = [...(provisions ? topologies : []), ...places.flatMap((place) => place ?? [])];
  return terms.length > 0 ? within(claim, terms) : undefined;
}
