import type { KubeConfig } from '@kubernetes/client-node';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SshSettings } from './settings.ts';
import { SECOND } from '../../text/duration.ts';
import { tame } from '../../text/untrusted.ts';
import { decoded, parsed, whole } from './body.ts';
import { Discovery } from './discovery.ts';
import { ApiError } from './errors.ts';
import { type Request, Transport } from './transport.ts';

export interface Access {
  /** Called for every request, so that credentials can be renewed. `rejected` asks for new ones. */
  kubeconfig: (rejected?: boolean) => Promise<KubeConfig>;
  /** The way into the cluster that a Cluster API object, `namespace/name`, stands for. */
  workloadCluster?: (cluster: string, management: ClusterApi) => Access;
  /** Set when the hosts of this cluster's Machines may be checked. */
  ssh?: SshSettings;
}

const THROTTLED_TRIES = 5;
const LONGEST_RETRY_AFTER_MS = 10 * SECOND;

/** One cluster's API server. */
export class ClusterApi {
  readonly discovery: Discovery;
  readonly #transport: Transport;
  readonly #workloadClusters = new Map<string, ClusterApi>();

  constructor(
    readonly access: Access,
    private readonly view?: { of: ClusterApi; beforeWrite: () => Promise<void> },
  ) {
    this.discovery = view?.of.discovery ?? new Discovery(this);
    this.#transport = view ? view.of.#transport : new Transport(access.kubeconfig);
  }

  /** The same cluster, where each write is sent only once `beforeWrite` has passed. */
  gated(beforeWrite: () => Promise<void>): ClusterApi {
    return new ClusterApi(this.access, { of: this, beforeWrite });
  }

  /** The body of a successful answer, as it arrives. */
  async stream(request: Request): Promise<Readable> {
    for (let tries = 1; ; tries++) {
      const headers = { 'accept-encoding': 'gzip', ...request.headers };
      if (request.method && request.method !== 'GET') await this.view?.beforeWrite();
      const response = await this.#transport.send({ ...request, headers });
      const { status } = response;
      if (status < 300) return decoded(response);

      const error = new ApiError(status, refusalIn(await whole(decoded(response)), status));
      if (status === 401 && tries === 1) {
        this.#transport.renewCredentials();
        continue;
      }
      // A throttled request was not carried out, so even a write may be sent again.
      if (status !== 429 || tries >= THROTTLED_TRIES) throw error;
      const wait = Number(response.headers['retry-after']) * SECOND || SECOND;
      await sleep(Math.min(wait, LONGEST_RETRY_AFTER_MS), undefined, { signal: request.signal });
    }
  }

  async text(request: Request): Promise<string> {
    return whole(await this.stream(request));
  }

  async get<T>(path: string, more: Omit<Request, 'path'> = {}): Promise<T> {
    return parsed(await this.text({ ...more, path }));
  }

  send<T>(method: 'POST' | 'PATCH' | 'DELETE', path: string, body: unknown): Promise<T> {
    const type = method === 'PATCH' ? 'application/json-patch+json' : 'application/json';
    const json = JSON.stringify(body);
    const headers = { 'content-type': type, 'content-length': String(Buffer.byteLength(json)) };
    return this.get(path, { method, headers, body: json });
  }

  /** This cluster, or the workload cluster of that name. */
  forCluster(cluster: string | undefined): ClusterApi {
    if (cluster === undefined) return this;
    const api =
      this.#workloadClusters.get(cluster) ??
      new ClusterApi(this.access.workloadCluster?.(cluster, this) ?? NO_ACCESS);
    this.#workloadClusters.set(cluster, api);
    return api;
  }

  close(): void {
    this.#transport.close();
    for (const api of this.#workloadClusters.values()) api.close();
  }
}

const NO_ACCESS: Access = {
  kubeconfig: () => Promise.reject(new Error('no access to it is configured')),
};

function refusalIn(body: string, status: number): string {
  try {
    return tame((JSON.parse(body) as { message: string }).message, 400);
  } catch {
    return `HTTP ${status}`;
  }
}
