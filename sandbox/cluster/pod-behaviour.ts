import type { Fields, KubeObject } from './objects.ts';
import type { Seen } from './simulator.ts';

export const BEHAVIOUR_ANNOTATION = 'sandbox.example.com/behaviour';

const BEHAVIOURS = [
  'healthy',
  'crash-loop',
  'never-ready',
  'image-pull-failure',
  'will-not-stop',
  'keeps-running',
  'untouched',
] as const;

export type Behaviour = (typeof BEHAVIOURS)[number];

export interface Warning {
  reason: string;
  message: string;
}

/** What becomes of a container on a working node. */
export type Fate =
  | { is: 'ready' | 'completed' }
  | { is: 'unready'; warning: Warning }
  | { is: 'waiting' | 'crashing'; reason: string; message?: string; warning: Warning };

/** The pod's annotation decides, and otherwise a word in the image's name. */
export function behaviourOf(pod: KubeObject, container: Fields): Behaviour {
  const hint: string = pod.metadata.annotations?.[BEHAVIOUR_ANNOTATION] ?? container.image;
  return BEHAVIOURS.find((behaviour) => hint.includes(behaviour)) ?? 'healthy';
}

export function fateOf(pod: KubeObject, container: Fields, seen: Seen): Fate {
  const behaviour = behaviourOf(pod, container);
  const started = pod.status.phase === 'Running';

  const unmounted = started ? undefined : mountFailure(pod, seen);
  if (unmounted) {
    return {
      is: 'waiting',
      reason: 'ContainerCreating',
      warning: { reason: 'FailedMount', message: unmounted },
    };
  }
  if (behaviour === 'image-pull-failure') {
    const image = `"${container.image}"`;
    const message = `Failed to pull image ${image}: rpc error: code = NotFound desc = failed to resolve reference ${image}: not found`;
    return {
      is: 'waiting',
      reason: 'ImagePullBackOff',
      message: `Back-off pulling image ${image}`,
      warning: { reason: 'Failed', message },
    };
  }
  const message = started ? undefined : environmentFailure(pod, container, seen);
  if (message) {
    const warning = { reason: 'Failed', message: `Error: ${message}` };
    return { is: 'waiting', reason: 'CreateContainerConfigError', message, warning };
  }
  return fateOnceStarted(pod, container, behaviour);
}

function fateOnceStarted(pod: KubeObject, container: Fields, behaviour: Behaviour): Fate {
  const { name, namespace, uid, ownerReferences = [] } = pod.metadata;
  if (behaviour === 'crash-loop') {
    const fullName = `${name}_${namespace}(${uid})`;
    return {
      is: 'crashing',
      reason: 'CrashLoopBackOff',
      message: `back-off 5m0s restarting failed container=${container.name} pod=${fullName}`,
      warning: {
        reason: 'BackOff',
        message: `Back-off restarting failed container ${container.name} in pod ${fullName}`,
      },
    };
  }
  if (behaviour === 'never-ready') {
    const message = 'Readiness probe failed: HTTP probe failed with statuscode: 503';
    return { is: 'unready', warning: { reason: 'Unhealthy', message } };
  }
  const ofJob = ownerReferences.some(({ kind }: Fields) => kind === 'Job');
  return { is: ofJob && behaviour === 'healthy' ? 'completed' : 'ready' };
}

function mountFailure(pod: KubeObject, seen: Seen): string | undefined {
  for (const { name, configMap, secret, projected } of pod.spec.volumes ?? []) {
    // Admission adds this volume. Its ConfigMap follows a new namespace by a moment.
    if (name.startsWith('kube-api-access-')) continue;
    const sources = projected?.sources ?? [
      { configMap, secret: secret && { ...secret, name: secret.secretName } },
    ];
    const missing = firstMissing(pod, sources, seen);
    if (missing) return `MountVolume.SetUp failed for volume "${name}" : ${missing}`;
  }
  return undefined;
}

function environmentFailure(
  pod: KubeObject,
  { env = [], envFrom = [] }: Fields,
  seen: Seen,
): string | undefined {
  const sources = [
    ...envFrom.map((from: Fields) => ({ configMap: from.configMapRef, secret: from.secretRef })),
    ...env.map(({ valueFrom }: Fields) => ({
      configMap: valueFrom?.configMapKeyRef,
      secret: valueFrom?.secretKeyRef,
    })),
  ];
  return firstMissing(pod, sources, seen);
}

function firstMissing(pod: KubeObject, sources: Fields[], seen: Seen): string | undefined {
  const { namespace } = pod.metadata;
  for (const { configMap, secret } of sources) {
    const wanted = configMap ?? secret;
    if (!wanted || wanted.optional) continue;
    const kind = configMap ? 'ConfigMap' : 'Secret';
    const found = seen(kind).find(
      ({ metadata }) => metadata.namespace === namespace && metadata.name === wanted.name,
    );
    if (!found) return `${kind.toLowerCase()} "${wanted.name}" not found`;
    if (wanted.key && found.data?.[wanted.key] === undefined) {
      return `couldn't find key ${wanted.key} in ${kind} ${namespace}/${wanted.name}`;
    }
  }
  return undefined;
}
