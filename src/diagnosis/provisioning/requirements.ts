import type { Requirement } from '../../cluster/objects/fields.ts';
import { NODE_POOL_LABEL, type NodeClaim, type NodePool } from '../../cluster/objects/karpenter.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import { Claims, Volumes } from '../../cluster/objects/storage.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { suggest } from '../../text/suggest.ts';
import { asRequirements, requiredTerms, requirementText } from '../scheduling/node-labels.ts';
import { taintText, untolerated } from '../scheduling/taints.ts';
import { meets } from '../selectors.ts';

export const INSTANCE_TYPE = 'node.kubernetes.io/instance-type';
export const ZONE = 'topology.kubernetes.io/zone';
export const REGION = 'topology.kubernetes.io/region';
export const ARCH = 'kubernetes.io/arch';
export const OS = 'kubernetes.io/os';

/** Karpenter reads these as the labels that replaced them. */
const ALIASES = new Map([
  ['beta.kubernetes.io/instance-type', INSTANCE_TYPE],
  ['beta.kubernetes.io/arch', ARCH],
  ['beta.kubernetes.io/os', OS],
  ['failure-domain.beta.kubernetes.io/zone', ZONE],
  ['failure-domain.beta.kubernetes.io/region', REGION],
  ['topology.ebs.csi.aws.com/zone', ZONE],
  ['topology.gke.io/zone', ZONE],
  ['topology.disk.csi.azure.com/zone', ZONE],
  ['csi.hetzner.cloud/location', REGION],
]);

export function canonicalKey(key: string): string {
  return ALIASES.get(key) ?? key;
}

/** Labels that a machine has of itself. Any other must come from the pool. */
const OF_THE_MACHINE =
  /^(?:kubernetes\.io\/(?:arch|os)$|(?:node|topology)\.kubernetes\.io\/(?:instance-type|windows-build|zone|region)$|topology\.k8s\.aws\/|karpenter\.[\w.-]+\/|cfke\.io\/|eks\.amazonaws\.com\/(?:instance-|compute-type)|kubernetes\.azure\.com\/(?:sku-|mode|scalesetpriority))/;

function canonical(requirements: readonly Requirement[]): Requirement[] {
  return requirements.map((given) => ({ ...given, key: canonicalKey(given.key) }));
}

export function requirementsOfPool({ metadata, spec: { template } }: NodePool): Requirement[] {
  const labels = { ...template.metadata.labels, [NODE_POOL_LABEL]: metadata.name };
  return canonical([...template.spec.requirements, ...asRequirements(labels)]);
}

/** A requirement of the pod's own, or of the volume that is named. */
export type Want = Requirement & { volume?: string };

export function wantText(want: Want): string {
  return requirementText(want) + (want.volume ? ` (where its volume ${want.volume} is)` : '');
}

function requirementsOfVolumes({ metadata, spec }: Pod, snapshot: Snapshot): Want[] {
  return spec.volumes.flatMap(({ persistentVolumeClaim: used }) => {
    const claim = snapshot.get(Claims, used?.claimName, metadata.namespace);
    const volume = snapshot.get(Volumes, claim?.spec.volumeName);
    // Karpenter too looks only at the first term.
    const [term] = volume?.spec.nodeAffinity?.required?.nodeSelectorTerms ?? [];
    return (term?.matchExpressions ?? []).map((each) => ({ ...each, volume: used?.claimName }));
  });
}

/** What a node must be for the pod. Any one of the lists will do. */
export function alternativesOf(pod: Pod, snapshot: Snapshot): Requirement[][] {
  const always = [
    ...asRequirements(pod.spec.nodeSelector),
    ...requirementsOfVolumes(pod, snapshot),
  ];
  const terms = requiredTerms(pod.spec) ?? [];
  if (terms.length === 0) return [canonical(always)];
  return terms.map((term) => canonical([...always, ...term.matchExpressions, ...term.matchFields]));
}

/** Whether one value, or the label's absence, meets all these requirements on one key. */
export function canAllHold(requirements: readonly Requirement[]): boolean {
  const key = requirements[0]?.key ?? '';
  // Between bounds and exclusions, any value that is left lies next to one that is named.
  const named = requirements
    .flatMap(({ values }) => values)
    .flatMap((value) => [value, String(Number(value) - 1), String(Number(value) + 1)]);
  const candidates = [{}, ...[...named, 'any other'].map((value) => ({ [key]: value }))];
  return candidates.some((labels) => requirements.every((each) => meets(labels, each)));
}

export interface Conflict {
  type: 'taint' | 'label' | 'unknown-label';
  text: string;
}

function conflictsOf(wanted: readonly Requirement[], offered: Requirement[]): Conflict[] {
  return wanted.flatMap((want): Conflict[] => {
    const own = offered.filter(({ key }) => key === want.key);
    const needs = `the pod needs ${wantText(want)}`;
    if (own.length === 0) {
      const isMet = OF_THE_MACHINE.test(want.key) || meets({}, want);
      const meant = suggest(
        want.key,
        offered.map(({ key }) => key),
      );
      const text = `${needs}, which the pool does not set${meant ? ` (did you mean ${meant}?)` : ''}`;
      return isMet ? [] : [{ type: meant ? 'label' : 'unknown-label', text }];
    }
    if (canAllHold([want, ...own])) return [];
    const allowed = own.map((each) => requirementText(each).replace(`${each.key}=`, ''));
    return [{ type: 'label', text: `${needs} but the pool allows only ${allowed.join(', ')}` }];
  });
}

/** How a pool stands to a pod, under the alternative that comes nearest. */
export interface Match {
  pool: NodePool;
  wanted: Requirement[];
  conflicts: Conflict[];
}

export function matchOf(pod: Pod, pool: NodePool, snapshot: Snapshot): Match {
  const offered = requirementsOfPool(pool);
  const taints = untolerated(pod.spec, pool.spec.template.spec.taints).map((taint): Conflict => ({
    type: 'taint',
    text: `the pod does not tolerate its taint ${taintText(taint)}`,
  }));
  return alternativesOf(pod, snapshot)
    .map((wanted) => ({ pool, wanted, conflicts: [...conflictsOf(wanted, offered), ...taints] }))
    .reduce((best, next) => (next.conflicts.length < best.conflicts.length ? next : best));
}

/** A claim repeats the taints, labels and requirements of its pool, so it can stand in for that. */
export function claimAllows(pod: Pod, { metadata, spec }: NodeClaim, snapshot: Snapshot): boolean {
  const offered = canonical([...spec.requirements, ...asRequirements(metadata.labels)]);
  return (
    untolerated(pod.spec, spec.taints).length === 0 &&
    alternativesOf(pod, snapshot).some((wanted) => conflictsOf(wanted, offered).length === 0)
  );
}

/** The values that `In` requirements leave for a key. Empty when the key is not pinned. */
export function pinnedValues(requirements: readonly Requirement[], key: string): string[] {
  const own = requirements.filter((each) => each.key === key);
  const listed = own.find(({ operator }) => operator === 'In')?.values ?? [];
  return listed.filter((value) => own.every((each) => meets({ [key]: value }, each)));
}
