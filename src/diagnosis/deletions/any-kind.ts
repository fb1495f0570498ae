import type { Kind, Resource } from '../../cluster/objects/kind.ts';
import type { KubeObject } from '../../cluster/objects/object.ts';
import { kindFor } from '../../cluster/objects/registry.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';

function kindOfResource({ group, kind }: Resource): Kind {
  return kindFor(group, kind);
}

/** Every kind in a dump, where looking costs nothing. Of a live cluster, only the `usual` ones. */
export function kindsToSearch(usual: readonly Kind[], snapshot: Snapshot): readonly Kind[] {
  return snapshot.origin === 'dump' ? snapshot.resources().map(kindOfResource) : usual;
}

/** The objects of a resource named as `plural.group`, or `plural.` in the core group. */
export function instancesOf(
  resource: string,
  namespace: string | undefined,
  snapshot: Snapshot,
): readonly KubeObject[] {
  const [plural = '', ...rest] = resource.split('.');
  const inGroup = snapshot.resources().filter(({ group }) => group === rest.join('.'));
  // A dump can only guess at plurals, and misses the irregular ones.
  const found =
    inGroup.find((each) => each.plural === plural) ??
    inGroup.find(({ kind }) => snapshot.origin === 'dump' && kind.toLowerCase() === plural);
  return found ? snapshot.list(kindOfResource(found), namespace) : [];
}

/** Those that are being deleted first, and of them the longest. */
export function longestDeleting(objects: readonly KubeObject[]): KubeObject | undefined {
  const since = ({ metadata }: KubeObject): string =>
    `${metadata.deletionTimestamp ?? '~'} ${metadata.name}`;
  return objects.reduce<KubeObject | undefined>(
    (oldest, object) => (oldest && since(oldest) <= since(object) ? oldest : object),
    undefined,
  );
}
