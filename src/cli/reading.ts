import { accessFrom } from '../cluster/api/access.ts';
import { ClusterApi } from '../cluster/api/api.ts';
import { DumpSource } from '../cluster/dump-source.ts';
import { extentOf, foldedBlindSpots } from '../cluster/dump/gaps.ts';
import { readDump } from '../cluster/dump/read.ts';
import { LiveSource } from '../cluster/live/live-source.ts';
import { NamespaceSource } from '../cluster/live/namespace-source.ts';
import { UNREACHABLE } from '../cluster/blind-spots.ts';
import { settle, type Snapshot } from '../cluster/snapshot.ts';
import { UserError } from '../errors.ts';
import { plural } from '../text/phrases.ts';
import { tame } from '../text/untrusted.ts';
import { Progress } from './output/progress.ts';
import type { Setup } from './setup.ts';

export interface ReadingOptions {
  setup: Setup;
  context?: string;
  /** Where to read what may not be read across the cluster. */
  namespace?: string;
  now?: number;
}

export interface Read<T> {
  result: T;
  blindSpots: string[];
  cluster: string;
  /** Completes "Read …". */
  origin: string;
  now: number;
  /** What the present was taken from. */
  nowFrom: 'option' | 'heartbeat' | 'clock';
}

/** Runs a pure reader on dumps, or on the live cluster when there are none. */
export async function readCluster<T>(
  paths: string[],
  options: ReadingOptions,
  reader: (snapshot: Snapshot) => T,
): Promise<Read<T>> {
  const progress = new Progress();
  try {
    return await (paths.length > 0 ? fromDump : fromLive)({ paths, options, reader, progress });
  } finally {
    progress.end();
  }
}

interface Job<T> {
  paths: string[];
  options: ReadingOptions;
  reader: (snapshot: Snapshot) => T;
  progress: Progress;
}

async function fromDump<T>({ paths, options, reader, progress }: Job<T>): Promise<Read<T>> {
  const source = new DumpSource(options.setup.rules.library.kinds);
  const skipped: string[] = [];
  await readDump(paths, {
    object: (raw) => source.add(raw),
    list: (apiVersion, kind) => source.addList(apiVersion, kind),
    skipped: (where, reason) => skipped.push(`${where}: ${reason}`),
    progress: (bytes) => progress.show(`Read ${Math.round(bytes / 1e6)} MB`),
  });

  const heartbeat = source.lastHeartbeat();
  const now = options.now ?? heartbeat ?? Date.now();
  const fallback = heartbeat === undefined ? 'clock' : 'heartbeat';
  const read = (snapshot: Snapshot): Read<T> => {
    if (skipped.length > 0) {
      const line = `${plural(skipped.length, 'part')} of the dump could not be used, such as ${skipped[0]}`;
      snapshot.noteBlindSpot('skipped', tame(line, 400));
    }
    return {
      result: reader(snapshot),
      blindSpots: foldedBlindSpots(snapshot.blindSpots, source),
      cluster: options.context ?? 'dump',
      origin: extentOf(source),
      now,
      nowFrom: options.now === undefined ? fallback : 'option',
    };
  };
  return settle(source, read, () => now);
}

async function fromLive<T>({ options, reader, progress }: Job<T>): Promise<Read<T>> {
  const settings = options.setup.cluster();
  const api = new ClusterApi(accessFrom(settings));
  const context = (await api.access.kubeconfig()).getCurrentContext();
  let objects = 0;
  const onPage = (count: number): void => progress.show(`Read ${(objects += count)} objects`);
  const { namespace } = options;
  const source = namespace
    ? new NamespaceSource(api, namespace, { onPage })
    : new LiveSource(api, { onPage });
  const read = (snapshot: Snapshot): Read<T> => {
    const result = reader(snapshot);
    const unreachable = snapshot.blindSpots.get(UNREACHABLE);
    if (unreachable) throw new UserError(tame(unreachable, 400));
    return {
      result,
      blindSpots: [...snapshot.blindSpots.values()],
      cluster: settings.name ?? context,
      origin: `context ${context}`,
      now: snapshot.now,
      nowFrom: options.now === undefined ? 'clock' : 'option',
    };
  };
  try {
    return await settle(source, read, () => options.now ?? Date.now());
  } finally {
    source.stop();
    api.close();
  }
}
