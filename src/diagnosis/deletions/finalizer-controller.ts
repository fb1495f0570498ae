import type { KubeObject } from '../../cluster/objects/object.ts';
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

function controllers(snapshot: Snapshot): { workload: Workload; words: Set<string> }[] {
  return serversIn(undefined, snapshot)
    .filter(({ metadata }) => CONTROLLER_NAME.test(metadata.name))
    .map((workload) => ({ workload, words: new Set(wordsOf(workload.metadata.name)) }));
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
  const kind = object.kind.toLowerCase();
  const scored = snapshot.memo(controllers).flatMap(({ workload, words }) => {
    const shared = domain.filter((word) => words.has(word)).length;
    return shared > 0 ? { workload, score: shared + Number(words.has(kind)) } : [];
  });
  const best = Math.max(...scored.map(({ score }) => score));
  const backends = scored
    .filter(({ score }) => score === best)
    .map(({ workload }) => backendOfWorkload(workload, snapshot));
  return backends.find(({ state }) => state === 'up') ?? backends[0];
}
