import { DumpSource } from '../../src/cluster/dump-source.ts';
import { Snapshot } from '../../src/cluster/snapshot.ts';
import { Table } from '../../src/cluster/table.ts';
import { library, NOW } from './diagnose.ts';

export const OPTED_OUT = { annotations: { 'unstick.io/no-remedies': 'true' } };

/** The objects as a live cluster in which every kind but one can be read. */
export function unableToRead(hidden, objects, now = NOW) {
  const source = new DumpSource(library.kinds);
  for (const object of objects.flat(Infinity)) if (object.metadata?.name) source.add(object);
  const read = source.read.bind(source);
  const live = {
    origin: 'live',
    read: (kind) =>
      kind.kind === hidden
        ? { table: new Table(), complete: false }
        : { table: read(kind).table, complete: true },
  };
  return new Snapshot(Object.assign(source, live), now);
}
