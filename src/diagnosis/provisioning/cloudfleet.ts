import { NodeClaims, NodePools } from '../../cluster/objects/karpenter.ts';
import { Namespaces } from '../../cluster/objects/namespace.ts';
import { Nodes } from '../../cluster/objects/node.ts';
import { clusterIssuer } from '../../cluster/probes/cluster-issuer.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';

const OWN_DOMAIN = /(?:^|\.)(?:cfke\.io|cloudfleet\.ai)(?:\/|$)/;

function showsCloudfleet(snapshot: Snapshot): boolean {
  const pools = snapshot.list(NodePools);
  const labelled = [...snapshot.list(Nodes), ...snapshot.list(NodeClaims), ...pools];
  const keys = pools.flatMap(({ spec: { template } }) => [
    ...Object.keys(template.metadata.labels),
    ...template.spec.requirements.map(({ key }) => key),
    template.spec.nodeClassRef.group ?? template.spec.nodeClassRef.apiVersion ?? '',
  ]);
  const isOwn = (key: string): boolean => OWN_DOMAIN.test(key);
  return (
    keys.some(isOwn) || labelled.some(({ metadata }) => Object.keys(metadata.labels).some(isOwn))
  );
}

/** Cloudfleet runs Karpenter for its customers, and writes the NodePools from their Fleets. */
export function isCloudfleet(snapshot: Snapshot): boolean {
  return snapshot.memo(showsCloudfleet);
}

/** What a support desk would know the cluster by. */
export function clusterIdOf(snapshot: Snapshot): string | undefined {
  if (isCloudfleet(snapshot)) {
    return /\/clusters\/([\w-]+)/.exec(snapshot.probe(clusterIssuer).value ?? '')?.[1];
  }
  const uid = snapshot.get(Namespaces, 'kube-system')?.metadata.uid;
  return uid && `${uid} (the UID of kube-system)`;
}
