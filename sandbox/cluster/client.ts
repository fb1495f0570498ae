import { createInterface } from 'node:readline';
import { Pool, type Dispatcher } from 'undici';
import { ref, type Fields, type KubeObject } from './objects.ts';

export class ApiError extends Error {
  readonly status: number;

  constructor(request: string, status: number, answer: string) {
    super(`${request} answered ${status}: ${answer}`);
    this.status = status;
  }
}

export function failedWith(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

export interface ListOptions {
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

interface RequestOptions {
  contentType?: string;
  signal?: AbortSignal;
}

const MERGE = { contentType: 'application/merge-patch+json' };
const APPLY = { contentType: 'application/apply-patch+yaml' };

/** A small untyped client for tests and simulators. It shares no code with the bot. */
export class Client {
  readonly #pool: Pool;
  readonly #token: string;
  readonly #resources = new Map<string, Fields>();

  constructor(server: string, ca: string, token: string) {
    this.#pool = new Pool(server, { connect: { ca }, bodyTimeout: 0 });
    this.#token = token;
  }

  /** Any request. A JSON answer is parsed, and any other comes back as `{ text }`. */
  async request(
    method: string,
    path: string,
    body?: unknown,
    options?: RequestOptions,
  ): Promise<Fields> {
    const answer = await this.#send(method, path, body, options);
    const isJson = String(answer.headers['content-type']).includes('json');
    return isJson ? ((await answer.body.json()) as Fields) : { text: await answer.body.text() };
  }

  /** Creates the object, then gives it its `status`, if it has one. */
  async create(object: KubeObject): Promise<KubeObject> {
    const path = await this.#collection(object, object.metadata.namespace ?? 'default');
    return this.#complete(object, await this.#object('POST', path, object));
  }

  /** Creates or updates each object in turn, `status` included. */
  async apply(...objects: KubeObject[]): Promise<KubeObject[]> {
    const applied: KubeObject[] = [];
    for (const object of objects) {
      const path = `${await this.pathOf(object)}?fieldManager=sandbox&force=true`;
      applied.push(await this.#complete(object, await this.#object('PATCH', path, object, APPLY)));
    }
    return applied;
  }

  async get(target: KubeObject): Promise<KubeObject> {
    return this.#object('GET', await this.pathOf(target));
  }

  /** Like `get`, but undefined when there is no such object. */
  find(target: KubeObject): Promise<KubeObject | undefined> {
    return this.get(target).catch(ignoreMissing);
  }

  async list(apiVersion: string, kind: string, options: ListOptions = {}): Promise<KubeObject[]> {
    return (await this.#list(apiVersion, kind, options)).items;
  }

  /** A JSON merge patch: null removes a field, and a list replaces the whole list. */
  async patch(target: KubeObject, patch: Fields): Promise<KubeObject> {
    return this.#object('PATCH', await this.pathOf(target), patch, MERGE);
  }

  /** Merges into `status`. Pass `resourceVersion` to fail with 409 if the object has changed. */
  async patchStatus(
    target: KubeObject,
    status: Fields,
    resourceVersion?: string,
  ): Promise<KubeObject> {
    const patch = { metadata: { resourceVersion }, status };
    return this.#object('PATCH', `${await this.pathOf(target)}/status`, patch, MERGE);
  }

  /** Takes DeleteOptions. An object that is already gone is no error. */
  async delete(target: KubeObject, options: Fields = {}): Promise<void> {
    const body = { propagationPolicy: 'Background', ...options };
    await this.request('DELETE', await this.pathOf(target), body).catch(ignoreMissing);
  }

  /** Yields all objects of a kind, now and after each change, until the server ends the watch. */
  async *watch(
    apiVersion: string,
    kind: string,
    signal: AbortSignal,
  ): AsyncGenerator<Map<string, KubeObject>> {
    const { items, resourceVersion } = await this.#list(apiVersion, kind, {});
    const byUid = new Map<string, KubeObject>(items.map((item) => [item.metadata.uid, item]));
    yield byUid;

    const collection = await this.#collection({ apiVersion, kind });
    const path = `${collection}?watch=true&resourceVersion=${resourceVersion}`;
    const { body } = await this.#send('GET', path, undefined, { signal });
    // The loop below reports a broken stream, but only while it runs.
    const lines = createInterface({ input: body }).on('error', () => undefined);
    for await (const line of lines) {
      const { type, object } = JSON.parse(line);
      if (type === 'ERROR') continue;
      if (type === 'DELETED') byUid.delete(object.metadata.uid);
      else byUid.set(object.metadata.uid, object);
      yield byUid;
    }
  }

  async pathOf(target: KubeObject): Promise<string> {
    const { name, namespace = 'default' } = target.metadata;
    return `${await this.#collection(target, namespace)}/${name}`;
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }

  async #complete(wanted: KubeObject, stored: KubeObject): Promise<KubeObject> {
    // Admission refuses pods until this account exists, and its controller takes a moment.
    if (stored.kind === 'Namespace') {
      await this.apply(ref('v1', 'ServiceAccount', `${stored.metadata.name}/default`));
    }
    return wanted.status ? this.patchStatus(stored, wanted.status) : stored;
  }

  async #list(
    apiVersion: string,
    kind: string,
    { namespace, labelSelector = '', fieldSelector = '' }: ListOptions,
  ): Promise<{ items: KubeObject[]; resourceVersion: string }> {
    const path = await this.#collection({ apiVersion, kind }, namespace);
    const query = new URLSearchParams({ labelSelector, fieldSelector }).toString();
    const { items, metadata } = await this.request('GET', `${path}?${query}`);
    return {
      items: items.map((item: Fields) => ({ apiVersion, kind, ...item })),
      resourceVersion: metadata.resourceVersion,
    };
  }

  async #collection(
    { apiVersion, kind }: { apiVersion: string; kind: string },
    namespace?: string,
  ): Promise<string> {
    const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    if (!this.#resources.has(`${root}/${kind}`)) {
      const discovered = await this.request('GET', root).catch(ignoreMissing);
      for (const resource of discovered?.resources ?? []) {
        if (!resource.name.includes('/')) this.#resources.set(`${root}/${resource.kind}`, resource);
      }
    }
    const resource = this.#resources.get(`${root}/${kind}`);
    if (!resource)
      throw new Error(`The cluster serves no ${kind} in ${apiVersion}. Install its CRD first.`);
    const scope = resource.namespaced && namespace ? `/namespaces/${namespace}` : '';
    return `${root}${scope}/${resource.name}`;
  }

  async #object(...request: Parameters<Client['request']>): Promise<KubeObject> {
    return (await this.request(...request)) as KubeObject;
  }

  async #send(
    method: string,
    path: string,
    body: unknown,
    { contentType = 'application/json', signal }: RequestOptions = {},
  ): Promise<Dispatcher.ResponseData> {
    const answer = await this.#pool.request({
      method,
      path,
      signal,
      headers: { authorization: `Bearer ${this.#token}`, 'content-type': contentType },
      body: JSON.stringify(body),
    });
    if (answer.statusCode < 300) return answer;
    throw new ApiError(`${method} ${path}`, answer.statusCode, await answer.body.text());
  }
}

function ignoreMissing(error: unknown): undefined {
  if (failedWith(error, 404)) return undefined;
  throw error;
}
