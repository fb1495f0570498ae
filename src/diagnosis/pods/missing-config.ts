import { namesOf } from '../../cluster/objects/object.ts';
import { otherKind } from '../../cluster/objects/other.ts';
import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker } from '../blocker.ts';

function missingConfig(pod: Pod, configKind: string, config: string, key?: string): Blocker {
  const root = `${configKind}/${pod.metadata.namespace}/${config}`;
  return because('config-missing', { configKind, config, key }, { root });
}

export function missingConfigIn(message: string, pod: Pod): Blocker | undefined {
  const [, key, kind, holder] =
    /couldn't find key (\S+) in (\w+) [^/\s]+\/(\S+)/.exec(message) ?? [];
  if (kind && holder) return missingConfig(pod, kind, holder, key);
  const [, word, name] = /\b(configmap|secret)s? "([^"]+)" not found/.exec(message) ?? [];
  return name ? missingConfig(pod, word === 'secret' ? 'Secret' : 'ConfigMap', name) : undefined;
}

/** For a dump without events. A live kubelet keeps reporting, so Secrets need never be listed. */
export function explainAbsentConfig(pod: Pod, snapshot: Snapshot): Blocker | undefined {
  if (snapshot.origin === 'live') return undefined;
  for (const { configMap, secret } of pod.spec.volumes) {
    const name = configMap?.name ?? secret?.secretName;
    if (!name || (configMap ?? secret)?.optional) continue;
    const kind = configMap ? 'ConfigMap' : 'Secret';
    const others = namesOf(snapshot.list(otherKind('', kind), pod.metadata.namespace));
    if (others.length > 0 && !others.includes(name)) return missingConfig(pod, kind, name);
  }
  return undefined;
}
