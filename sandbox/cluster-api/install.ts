import {
  namespace,
  smallCrd,
  type Client,
  type Cluster,
  type Fields,
  type KubeObject,
} from '../cluster/index.ts';
import { KINDS, type Blueprint, type MachineParts } from './blueprint.ts';

export function smallCrdsFor(blueprint: Blueprint): KubeObject[] {
  return KINDS.map((kind) => {
    const [group = '', version = ''] = blueprint.apiVersionOf(kind).split('/');
    return smallCrd(group, kind, [version]);
  });
}

export async function installClusterApi(management: Cluster, blueprint: Blueprint): Promise<void> {
  await management.installCrds(smallCrdsFor(blueprint));
  await management.client.apply(namespace(blueprint.namespace));
}

/** What the management cluster holds of a Machine, owners first. */
export function managed({ machine, config, infra, vm }: MachineParts): KubeObject[] {
  return [machine, config, infra, vm];
}

/** Creates objects in turn, with their owners' real UIDs, and deletes those that are to be deleting. */
export async function createAll(client: Client, objects: KubeObject[]): Promise<void> {
  for (const object of objects) {
    const { deletionTimestamp, ownerReferences = [], ...metadata } = object.metadata;
    const owners: Fields[] = [];
    for (const owner of ownerReferences) {
      const found = await client.find({
        ...owner,
        metadata: { name: owner.name, namespace: metadata.namespace },
      });
      if (found) owners.push({ ...owner, uid: found.metadata.uid });
    }
    await client.create({ ...object, metadata: { ...metadata, ownerReferences: owners } });
    if (deletionTimestamp) await client.delete(object);
  }
}
