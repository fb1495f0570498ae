/** Puts generated objects where the product reads them: in a file, in memory or in an API server. */
import { dump } from 'js-yaml';
import { createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { BARE, type Cluster, startCluster } from '../../sandbox/cluster/index.ts';
import type { Fields, KubeObject } from '../../sandbox/cluster/objects.ts';
import { groupBy } from '../../src/diagnosis/indexes.ts';
import { DumpSource } from '../built.ts';
import { CRDS } from './planted.ts';
import { digest, LONG_AGO } from './workload.ts';

const WRITERS = 24;

/** Adds what an API server would, other than managed fields. */
function stored(object: KubeObject): KubeObject {
  const { name, ownerReferences } = object.metadata;
  const metadata = {
    uid: digest(name, 36),
    generation: 1,
    creationTimestamp: LONG_AGO,
    ...object.metadata,
    ownerReferences: ownerReferences?.map((one: Fields) => ({ ...one, uid: digest(one.name, 36) })),
  };
  return { ...object, metadata };
}

/** The shape of a value as managed fields record it. Lists without a key are owned whole. */
function fieldsOf(value: unknown): Fields {
  if (typeof value !== 'object' || value === null) return {};
  if (!Array.isArray(value)) {
    const set = Object.entries(value).filter(([, field]) => field !== undefined);
    return Object.fromEntries(set.map(([key, field]) => [`f:${key}`, fieldsOf(field)]));
  }
  return Object.fromEntries(
    value.flatMap((item: Fields) => {
      const key = ['name', 'type'].find((one) => item[one]);
      return key ? [[`k:{"${key}":"${item[key]}"}`, { '.': {}, ...fieldsOf(item) }]] : [];
    }),
  );
}

function* managed(objects: Iterable<KubeObject>): Generator<KubeObject> {
  for (const object of objects) {
    const { apiVersion, metadata, spec, status } = stored(object);
    const entry = { apiVersion, operation: 'Update', time: LONG_AGO, fieldsType: 'FieldsV1' };
    const managedFields = [
      { ...entry, manager: 'controller', fieldsV1: fieldsOf({ spec }) },
      { ...entry, manager: 'kubelet', subresource: 'status', fieldsV1: fieldsOf({ status }) },
    ];
    yield { ...object, metadata: { ...metadata, managedFields } };
  }
}

/** Writes one list, as JSON or YAML by the path's ending. */
export function writeDump(path: string, objects: Iterable<KubeObject>): Promise<void> {
  function* json(): Generator<string> {
    let before = '{"apiVersion":"v1","kind":"List","items":[\n';
    for (const object of managed(objects)) {
      yield before + JSON.stringify(object);
      before = ',\n';
    }
    yield '\n]}\n';
  }
  function* yaml(): Generator<string> {
    yield 'apiVersion: v1\nitems:\n';
    const asKubectl = { noRefs: true, noArrayIndent: true, lineWidth: -1 };
    for (const object of managed(objects)) yield dump([object], asKubectl);
    yield 'kind: List\n';
  }
  return pipeline(path.endsWith('.json') ? json() : yaml(), createWriteStream(path));
}

export function inMemory(...parts: Iterable<KubeObject>[]): InstanceType<typeof DumpSource> {
  const source = new DumpSource();
  for (const objects of parts) {
    for (const object of objects) source.add(JSON.parse(JSON.stringify(stored(object))));
  }
  return source;
}

/** An API server that holds the objects, and has no controllers to change them. */
export async function filledCluster(objects: Iterable<KubeObject>): Promise<Cluster> {
  const cluster = await startCluster(BARE);
  await cluster.installCrds(CRDS);
  await fill(cluster, objects);
  return cluster;
}

export async function fill(cluster: Cluster, objects: Iterable<KubeObject>): Promise<void> {
  const uids = new Map<string, string>();
  async function create(object: KubeObject): Promise<void> {
    const { deletionTimestamp, ...metadata } = object.metadata;
    for (const owner of metadata.ownerReferences ?? []) owner.uid = uids.get(owner.name);
    const made = await cluster.client.create({ ...object, metadata });
    if (object.kind !== 'PodDisruptionBudget') uids.set(metadata.name, made.metadata.uid);
    if (deletionTimestamp) await cluster.client.delete(made, { gracePeriodSeconds: 0 });
  }
  // Kinds first appear in an order that has namespaces and owners before what needs them.
  for (const ofKind of groupBy(objects, ({ kind }) => kind).values()) {
    await Readable.from(ofKind).forEach(create, { concurrency: WRITERS });
  }
}
