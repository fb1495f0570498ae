/** What a dump holds and lacks, in few words. Nearly every dump lacks many kinds. */
import { listed, plural } from '../../text/phrases.ts';
import { tame } from '../../text/untrusted.ts';
import { Budgets } from '../objects/budget.ts';
import { Events } from '../objects/event.ts';
import { NODE_POOL_LABEL, NodeClaims, NodePools } from '../objects/karpenter.ts';
import type { Kind } from '../objects/kind.ts';
import { Nodes } from '../objects/node.ts';
import { ClusterOperators, ClusterVersions, ConfigPools } from '../objects/openshift.ts';
import { Pods } from '../objects/pod.ts';
import { kinds } from '../objects/registry.ts';
import { isOpenShift } from '../platform.ts';
import { Snapshot } from '../snapshot.ts';
import type { DumpSource } from '../dump-source.ts';

/** Without these, causes are missed and not only incidents. The most telling come first. */
const TELLING: readonly Kind[] = [Pods, Nodes, NodePools, ClusterVersions, Budgets, Events];

/**
 * A diagnosis's blind spots, with those for absent built-in kinds folded into two lines: what the
 * most telling one hides, and the command that adds them all.
 */
export function foldedBlindSpots(spots: ReadonlyMap<string, string>, dump: DumpSource): string[] {
  const inUse = addOnsInUse(new Snapshot(dump, 0));
  const absent = kinds.filter(
    (kind) => dump.lacks(kind) && (spots.has(kind.id) || inUse.includes(kind)),
  );
  const others = [...spots].filter(([key]) => !absent.some(({ id }) => id === key));
  const lines = others.map(([, line]) => line);

  const worst = absent.length === 1 ? absent[0] : TELLING.find((kind) => absent.includes(kind));
  if (worst) lines.push(`The dump has no ${worst.kind} objects, which hides ${worst.hides}.`);
  if (absent.length > 1) {
    const names = absent.map(({ kind, id, addOn }) => (addOn ? id : kind));
    lines.push(
      `${absent.length} kinds are not in the dump. If the cluster has any, add them: kubectl get ${names.join()} -A -o json`,
    );
  }
  return lines;
}

/** A dump need not hold an add-on's kinds, unless its other objects show that the cluster has them. */
function addOnsInUse(snapshot: Snapshot): Kind[] {
  const nodes = snapshot.list(Nodes);
  const hasKarpenter =
    nodes.some(({ metadata }) => NODE_POOL_LABEL in metadata.labels) ||
    snapshot
      .list(Events)
      .some((event) => (event.source.component || event.reportingComponent) === 'karpenter');
  return [
    ...(hasKarpenter ? [NodePools, NodeClaims] : []),
    ...(isOpenShift(snapshot) ? [ClusterVersions, ClusterOperators, ConfigPools] : []),
  ];
}

/** Nothing in a dump says which namespaces were left out, so the reader is told which were not. */
export function extentOf(dump: DumpSource): string {
  const pods = dump.read(Pods).table.list();
  const namespaces = new Set(pods.flatMap(({ metadata }) => metadata.namespace ?? []));
  const where = namespaces.size > 0 ? ` in ${listed([...namespaces])}` : '';
  const nodes = plural(dump.read(Nodes).table.list().length, 'node');
  return tame(`a dump with ${nodes}, and ${plural(pods.length, 'pod')}${where}`, 300);
}
