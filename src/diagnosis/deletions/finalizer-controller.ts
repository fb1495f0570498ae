/** Nothing records which workload serves a finalizer or a CSI driver, so it is found by its name. */
import { groupOf, type KubeObject } from '../../cluster/objects/object.ts';
import { Volumes } from '../../cluster/objects/storage.ts';
import { DaemonSets, type Workload } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { type Backend, backendOfWorkload, serversIn } from './backend.ts';
import { knownFinalizer } from './known-finalizers.ts';

/** Words that say nothing of whose a finalizer is. */
const COMMON = new Set(
  'io com org net dev sh co cloud k8s x kubernetes app apps api core example finalizer finalizers resources operator controller manager system'.split(
    ' ',
  ),
);
const CONTROLLER_NAME = /operator|controller|manager/;
const CSI_SIDECAR = /csi-(attacher|provisioner)/;

/** In the singular, since workflow-controller serves workflows.argoproj.io. */
function wordsOf(text: string): string[] {
  return text
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter((word) => word && !COMMON.has(word))
    .map((word) => word.replace(/(?<=...)s$/, ''));
}

interface Candidate {
  workload: Workload;
  words: Set<string>;
}

/** An image's path often names the project where the workload does not: fluxcd/helm-controller. */
function candidateOf(workload: Workload): Candidate {
  const [main] = workload.spec.template.spec.containers;
  const path = main?.image?.replace(/^[^/]*[.:][^/]*\/|[:@][^/]*$/g, '') ?? '';
  const { name, namespace = '' } = workload.metadata;
  // One that is called just "controller" leaves the naming to its namespace.
  const called = wordsOf(name).length > 0 ? name : namespace;
  return { workload, words: new Set([called, path].flatMap(wordsOf)) };
}

function controllers(snapshot: Snapshot): Candidate[] {
  return [...serversIn(undefined, snapshot), ...snapshot.list(DaemonSets)]
    .filter(({ metadata }) => CONTROLLER_NAME.test(metadata.name))
    .map(candidateOf);
}

function csiControllers(snapshot: Snapshot): Candidate[] {
  return serversIn(undefined, snapshot)
    .filter(({ spec }) =>
      spec.template.spec.containers.some(({ name, image }) => CSI_SIDECAR.test(`${name} ${image}`)),
    )
    .map(candidateOf);
}

/** Those that have one of the `needed` words, and of them the ones with most words in common. */
function closest(candidates: Candidate[], needed: string[], hints: string[] = []): Workload[] {
  const scored = candidates.flatMap(({ workload, words }) => {
    const shared = (some: string[]): number => some.filter((word) => words.has(word)).length;
    return shared(needed) > 0 ? { workload, score: shared(needed) + shared(hints) } : [];
  });
  const best = Math.max(...scored.map(({ score }) => score));
  return scored.filter(({ score }) => score === best).map(({ workload }) => workload);
}

/** Where several could be meant, one that runs gets the benefit of the doubt. */
function healthiest(workloads: Workload[], snapshot: Snapshot): Backend | undefined {
  const backends = workloads.map((workload) => backendOfWorkload(workload, snapshot));
  return backends.find(({ state }) => state === 'up') ?? backends[0];
}

/** A driver is named from the product to its vendor, and a vendor has several: ebs.csi.aws.com. */
export function likelyDriverOf(
  driver: string | undefined,
  snapshot: Snapshot,
): Backend | undefined {
  const words = wordsOf(driver ?? '').filter((word) => word !== 'csi');
  return healthiest(closest(snapshot.memo(csiControllers), words.slice(0, 1), words), snapshot);
}

/** Cards call the answer likely, and its absence proves nothing. */
export function likelyControllerOf(
  finalizer: string,
  object: KubeObject,
  snapshot: Snapshot,
): Backend | undefined {
  const named = (test: (name: string) => boolean): Workload[] =>
    serversIn(undefined, snapshot).filter(({ metadata }) => test(metadata.name));

  const { remover, runsAs } = knownFinalizer(finalizer) ?? {};
  if (runsAs === 'csi') {
    return likelyDriverOf(snapshot.get(Volumes, object.metadata.name)?.spec.csi?.driver, snapshot);
  }
  const hints = [object.kind, groupOf(object.apiVersion)].flatMap(wordsOf);
  if (runsAs === 'provider') {
    const providers = named((name) => name.includes('provider-')).map(candidateOf);
    const ofProduct = hints.filter((word) => word !== 'crossplane' && word !== 'upbound');
    return healthiest(closest(providers, ofProduct), snapshot);
  }
  if (runsAs)
    return healthiest(
      named((name) => runsAs.test(name)),
      snapshot,
    );
  if (remover) return undefined;

  const [domain = ''] = finalizer.split('/');
  const found = closest(snapshot.memo(controllers), wordsOf(domain), hints);
  // Some controllers bear only their project's name: velero, of velero.io.
  const project = domain.split('.').at(-2);
  return healthiest(found.length > 0 ? found : named((name) => name === project), snapshot);
}
