import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, failedWith, type Client } from './client.ts';
import type { KubeObject } from './objects.ts';

/** The watched objects of a kind, as last seen. */
export type Seen = (kind: string) => KubeObject[];

/** A stand-in for a controller that cannot run here. */
export interface Simulator {
  name: string;
  /** Kinds, each with its apiVersion: `{ Pod: 'v1' }`. A change to any of them runs `reconcile`. */
  watch?: Record<string, string>;
  /** Also runs it this often. */
  everyMs?: number;
  /** Never runs twice at once, and is run again if it throws. It must write only what differs. */
  reconcile(seen: Seen, client: Client): Promise<unknown>;
}

/** Lets a burst of changes become one pass. */
const SETTLE_MS = 25;
const RETRY_MS = 250;

/** Runs the simulator until the signal aborts. */
export function runSimulator(simulator: Simulator, client: Client, signal: AbortSignal): void {
  const watched = Object.entries(simulator.watch ?? {});
  const caches = new Map<string, Map<string, KubeObject>>();
  const seen: Seen = (kind) => [...(caches.get(kind)?.values() ?? [])];
  const reported = new Set<string>();
  let changed = false;
  let running = false;

  async function recoverFrom(error: unknown): Promise<void> {
    if (!signal.aborted && !isPassing(error) && !reported.has(String(error))) {
      reported.add(String(error));
      console.error(`The simulated ${simulator.name} failed: ${String(error)}`);
    }
    await sleep(RETRY_MS);
  }

  async function wake(): Promise<void> {
    changed = true;
    if (running || caches.size < watched.length) return;
    running = true;
    while (changed && !signal.aborted) {
      changed = false;
      try {
        await simulator.reconcile(seen, client);
        await sleep(SETTLE_MS);
      } catch (error) {
        changed = true;
        await recoverFrom(error);
      }
    }
    running = false;
  }

  async function follow(kind: string, apiVersion: string): Promise<void> {
    while (!signal.aborted) {
      try {
        for await (const objects of client.watch(apiVersion, kind, signal)) {
          caches.set(kind, objects);
          void wake();
        }
        await sleep(RETRY_MS);
      } catch (error) {
        await recoverFrom(error);
      }
    }
  }

  for (const [kind, apiVersion] of watched) void follow(kind, apiVersion);
  if (simulator.everyMs) {
    const timer = setInterval(() => void wake(), simulator.everyMs).unref();
    signal.addEventListener('abort', () => clearInterval(timer));
  }
  void wake();
}

/** Acts on every object, so that one that keeps failing does not starve the others. */
export async function forEach(
  objects: KubeObject[],
  act: (object: KubeObject) => Promise<unknown>,
): Promise<void> {
  const errors: unknown[] = [];
  for (const object of objects) await act(object).catch((error: unknown) => errors.push(error));
  if (errors.length > 0) throw errors.find((error) => !isPassing(error)) ?? errors[0];
}

/** A stale cache, or an API server that is restarting. */
function isPassing(error: unknown): boolean {
  if (error instanceof ApiError) return failedWith(error, 404, 409, 429, 503);
  return (
    error instanceof Error &&
    'code' in error &&
    /^(ECONN|EPIPE|UND_ERR_SOCKET)/.test(String(error.code))
  );
}
