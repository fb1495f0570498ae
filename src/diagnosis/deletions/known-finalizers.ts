import { groupOf, type KubeObject } from '../../cluster/objects/object.ts';

export const CLAIM_PROTECTION = 'kubernetes.io/pvc-protection';
export const VOLUME_PROTECTION = 'kubernetes.io/pv-protection';
export const SNAPSHOT_PROTECTION = 'snapshot.storage.kubernetes.io/pvc-as-source-protection';
export const JOB_TRACKING = 'batch.kubernetes.io/job-tracking';
export const FOREGROUND = 'foregroundDeletion';
export const DEFINITION_CLEANUP = 'customresourcecleanup.apiextensions.k8s.io';

export interface KnownFinalizer {
  matches: RegExp;
  /** Who should remove it. */
  remover?: string;
  /** The name of the remover's workload, or the family of workloads in which to look for it. */
  runsAs?: RegExp | 'csi' | 'provider';
  /** Completes "Removing it by hand would …". Such a finalizer is never removed. */
  harm?: string;
  /** It waits for a provider to delete something as large as a database or a cluster. */
  isSlow?: boolean;
}

const CONTROLLER_MANAGER = 'kube-controller-manager';
const LEAKS_MACHINE = 'skip the drain, or leave a machine, its disks or its address behind';
const LEAKS_BALANCER = 'leave the load balancer running and billed';
const LEAKS_RESOURCE = 'leave the cloud resource running and billed';
const MACHINE_APIS =
  /cluster\.x-k8s\.io|karpenter\.|machine\.openshift\.io|machine\.sapcloud\.io|vmoperator\.vmware\.com|\.tanzu\.vmware\.com|cluster\.k8s\.io/;

/** The first match counts. */
const KNOWN: readonly KnownFinalizer[] = [
  {
    matches: /karpenter\./,
    remover: 'Karpenter',
    runsAs: /karpenter$/,
    harm: 'leave the instance running and billed',
  },
  { matches: MACHINE_APIS, remover: 'the machine controller or its provider', harm: LEAKS_MACHINE },
  { matches: /^kubernetes\.io\/pvc?-protection$/, remover: CONTROLLER_MANAGER },
  { matches: /^batch\.kubernetes\.io\/job-tracking$/, remover: 'the Job controller' },
  {
    matches: /^foregroundDeletion$/,
    remover: 'the garbage collector',
    harm: 'only hide the dependents that are stuck',
  },
  {
    matches: /^orphan$/,
    remover: 'the garbage collector',
    harm: 'delete the dependents that were meant to be kept',
  },
  {
    matches: /^customresourcecleanup\./,
    remover: 'the API server',
    harm: 'strand the custom resources in etcd',
  },
  {
    matches: /^external-attacher\//,
    remover: "the CSI driver's attacher",
    runsAs: 'csi',
    harm: 'hide a disk that is still attached',
  },
  {
    matches: /^external-provisioner\.|^kubernetes\.io\/pv-controller$/,
    remover: "the volume's provisioner",
    runsAs: 'csi',
    harm: 'leave the disk and its data behind at the provider',
  },
  {
    matches: /^snapshot\.storage\.kubernetes\.io\//,
    remover: 'the snapshot controller',
    runsAs: /snapshot-controller$/,
    harm: 'break a snapshot or a restore, or leave a snapshot behind',
  },
  {
    matches: /^service\.kubernetes\.io\/load-balancer-cleanup$/,
    remover: 'the cloud controller manager',
    harm: LEAKS_BALANCER,
  },
  {
    matches: /^(service|ingress|elbv2|group\.ingress)\.k8s\.aws\//,
    remover: 'the AWS Load Balancer Controller',
    runsAs: /aws-load-balancer-controller$/,
    harm: LEAKS_BALANCER,
  },
  {
    matches: /networking\.gke\.io/,
    remover: "GKE's load balancer controller",
    harm: LEAKS_BALANCER,
  },
  {
    matches: /managedresource\.crossplane\.io/,
    runsAs: 'provider',
    harm: LEAKS_RESOURCE,
    isSlow: true,
  },
  {
    matches: /\.services\.k8s\.aws|cnrm\.cloud\.google\.com|serviceoperator\.azure\.com/,
    harm: LEAKS_RESOURCE,
    isSlow: true,
  },
  {
    matches: /\.rook\.io|longhorn\.io/,
    harm: "bypass the storage system's protection of its data",
  },
  { matches: /\.cattle\.io\//, remover: 'Rancher', runsAs: /^(rancher|cattle-cluster-agent)$/ },
  { matches: /protect|in-?use/i, harm: 'delete something that is still in use' },
];

export function knownFinalizer(finalizer: string): KnownFinalizer | undefined {
  return KNOWN.find(({ matches }) => matches.test(finalizer));
}

/** Machines and their parts go in an order that their own playbooks follow. */
export function isMachinery({ apiVersion, metadata }: KubeObject): boolean {
  return [groupOf(apiVersion), ...metadata.finalizers].some((name) => MACHINE_APIS.test(name));
}
