import { groupOf, type KubeObject } from '../../cluster/objects/object.ts';
import type { Workload } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { type Backend, backendOfWorkload, serversIn } from './backend.ts';

/** Words that say nothing of whose a finalizer is. */
const COMMON = new Set(
  'io com org net dev sh co cloud k8s x kubernetes app apps api core example finalizer finalizers resources operator controller manager system'.split(
    ' ',
  ),
);
const CONTROLLER_NAME = /operator|controller|manager/;

function wordsOf(text: string): string[] {
  return text
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter((word) => word && !COMMON.has(word));
}

/** An image's path often names the project where the workload does not: fluxcd/helm-controller. */
function namesOf({ metadata, spec }: Workload): string[] {
  const [main] = spec.template.spec.containers;
  return [metadata.name, main?.image?.replace(/^[^/]*[.:][^/]*\/|[:@][^/]*$/g, '') ?? ''];
}

function controllers(snapshot: Snapshot): { workload: Workload; words: Set<string> }[] {
  return serversIn(undefined, snapshot)
    .filter(({ metadata }) => CONTROLLER_NAME.test(metadata.name))
    .map((workload) => ({ workload, words: new Set(namesOf(workload).flatMap(wordsOf)) }));
}

/**
 * Nothing records which controller owns a finalizer. This finds the one that is named after the
 * finalizer's domain, so cards call it likely, and its absence proves nothing.
 */
export function likelyControllerOf(
  finalizer: string,
  object: KubeObject,
  snapshot: Snapshot,
): Backend | undefined {
  const domain = wordsOf(finalizer.split('/')[0] ?? '');
  const hints = [object.kind.toLowerCase(), ...wordsOf(groupOf(object.apiVersion))];
  const scored = snapshot.memo(controllers).flatMap(({ workload, words }) => {
    const shared = (some: string[]): number => some.filter((word) => words.has(word)).length;
    return shared(domain) > 0 ? { workload, score: shared(domain) + shared(hints) } : [];
  });
  const best = Math.max(...scored.map(({ score }) => score));
  const backends = scored
    .filter(({ score }) => score === best)
    .map(({ workload }) => backendOfWorkload(workload, snapshot));
  return backends.find(({ state }) => state === 'up') ?? backends[0];
}
