import type { Resource } from '../objects/kind.ts';
import { groupOf } from '../objects/object.ts';
import type { ClusterApi } from './api.ts';
import { ApiError, hasStatus } from './errors.ts';

export interface Served extends Resource {
  apiVersion: string;
  verbs: readonly string[];
}

interface GroupList {
  groups: { name: string; versions: { groupVersion: string }[] }[];
}

interface ResourceList {
  resources?: {
    name: string;
    kind: string;
    namespaced: boolean;
    verbs?: string[];
    shortNames?: string[];
  }[];
}

/** Which kinds a cluster serves, and where. Each group is asked about once, when first needed. */
export class Discovery {
  readonly #answers = new Map<string, Promise<unknown>>();

  constructor(private readonly api: ClusterApi) {}

  /** A kind in the `wanted` version, or else in the most preferred one that has it. */
  async find(group: string, kind: string, wanted?: string): Promise<Served | undefined> {
    const versions = (await this.#versions()).get(group) ?? [];
    for (const apiVersion of [...versions.filter((one) => one === wanted), ...versions]) {
      const served = (await this.#resources(apiVersion)).find((resource) => resource.kind === kind);
      if (served) return served;
    }
    return undefined;
  }

  /** Every kind that can be listed. A group whose server is down is left out. */
  async all(): Promise<Served[]> {
    const versions = [...(await this.#versions()).values()].flat();
    const lists = await Promise.all(
      versions.map((version) => this.#resources(version).catch(() => [])),
    );
    const seen = new Set<string>();
    return lists.flat().filter(({ group, kind, verbs }) => {
      const id = `${kind}.${group}`;
      return verbs.includes('list') && !seen.has(id) && seen.add(id);
    });
  }

  /** The path of one object, in the version that it was read in. */
  async pathOf(object: {
    apiVersion: string;
    kind: string;
    namespace?: string;
    name: string;
  }): Promise<string> {
    const served = (await this.#resources(object.apiVersion)).find(
      ({ kind }) => kind === object.kind,
    );
    if (!served)
      throw new ApiError(404, `The cluster does not serve ${object.kind} in ${object.apiVersion}`);
    return `${collectionPath(served, object.namespace)}/${encodeURIComponent(object.name)}`;
  }

  forget(): void {
    this.#answers.clear();
  }

  async #versions(): Promise<Map<string, string[]>> {
    const { groups } = await this.#get<GroupList>('/apis');
    // The server lists a group's versions in order of preference.
    const named = groups.map(
      ({ name, versions }) => [name, versions.map((v) => v.groupVersion)] as const,
    );
    return new Map([['', ['v1']], ...named]);
  }

  async #resources(apiVersion: string): Promise<Served[]> {
    const { resources = [] } = await this.#get<ResourceList>(rootOf(apiVersion)).catch(
      (error: unknown): ResourceList => {
        if (hasStatus(error, 404)) return {};
        throw error;
      },
    );
    const group = groupOf(apiVersion);
    return resources
      .filter(({ name }) => !name.includes('/'))
      .map(({ name, kind, namespaced, verbs = [], shortNames = [] }) => {
        return { apiVersion, group, kind, plural: name, namespaced, verbs, shortNames };
      });
  }

  #get<T>(path: string): Promise<T> {
    let answer = this.#answers.get(path);
    if (!answer) {
      answer = this.api.get(path);
      this.#answers.set(path, answer);
      answer.catch(() => this.#answers.delete(path));
    }
    return answer as Promise<T>;
  }
}

function rootOf(apiVersion: string): string {
  return apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

export function collectionPath(served: Served, namespace?: string): string {
  const scope =
    served.namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : '';
  return `${rootOf(served.apiVersion)}${scope}/${served.plural}`;
}
