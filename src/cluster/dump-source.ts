import { z } from 'zod';
import { listed } from '../text/phrases.ts';
import { listOf, section, text } from './objects/fields.ts';
import { type Kind, kindId, type Resource } from './objects/kind.ts';
import { NODE_LEASE_NAMESPACE, Nodes } from './objects/node.ts';
import { groupOf, type KubeObject } from './objects/object.ts';
import { Pods } from './objects/pod.ts';
import { kindFor, kinds } from './objects/registry.ts';
import type { ProbeResult, Reading, Source } from './source.ts';
import { type RawObject, Table } from './table.ts';

const heartbeat = z.object({
  spec: section({ renewTime: text }),
  status: section({
    conditions: listOf(z.object({ type: text, status: text, lastHeartbeatTime: text })),
  }),
});

/** Objects from files. A kind that the files do not hold is unknown, not empty. */
export class DumpSource implements Source {
  readonly origin = 'dump';
  readonly #tables = new Map<string, Table>();
  readonly #resources = new Map<string, Resource>();
  readonly #views = new Map<string, Kind[]>();
  readonly #readyNodes = new Map<string, number>();
  readonly #leases = new Map<string, number>();
  #leftOutNodes: string[] | undefined;

  /** `extraKinds` are the views that teams' own playbooks read. */
  constructor(private readonly extraKinds: readonly Kind[] = []) {}

  add(raw: RawObject): void {
    const { name, namespace } = raw.metadata;
    const group = groupOf(raw.apiVersion);
    this.#leftOutNodes = undefined;
    for (const kind of this.#viewsOf(group, raw.kind)) {
      if (kind.only && (kind.only.name !== name || kind.only.namespace !== namespace)) continue;
      this.#tableOf(kind).take(kind, raw);
    }
    const id = kindId(group, raw.kind);
    if (!this.#resources.has(id)) {
      const guess = { plural: pluralOf(raw.kind), shortNames: [], namespaced: Boolean(namespace) };
      this.#resources.set(id, { group, kind: raw.kind, ...guess });
    }
    if (id === 'Node' || (raw.kind === 'Lease' && namespace === NODE_LEASE_NAMESPACE)) {
      this.#noteHeartbeat(raw);
    }
  }

  /** A typed list shows that its kind was asked for, even when it is empty. */
  addList(apiVersion: string, kind: string): void {
    this.#tableOf(kindFor(groupOf(apiVersion), kind));
  }

  /** When the dump was taken, judging by the last sign of life from a Ready node. */
  lastHeartbeat(): number | undefined {
    let newest = 0;
    for (const [node, beat] of this.#readyNodes) {
      newest = Math.max(newest, beat, this.#leases.get(node) ?? 0);
    }
    return newest || undefined;
  }

  read<T extends KubeObject>(kind: Kind<T>): Reading<T> {
    const table = this.#tables.get(kind.id) as Table<T> | undefined;
    if (!table) {
      const problem = kind.addOn ? undefined : `The dump has no ${kind.kind} objects`;
      return { table: new Table(), complete: false, problem };
    }
    const leftOut = kind.id === Nodes.id ? (this.#leftOutNodes ??= this.#nodesNotIn(table)) : [];
    // One such node may have just been deleted, before its pods.
    if (leftOut.length < 2) return { table, complete: true };
    const problem = `The dump lacks Nodes that its pods run on (${listed(leftOut)})`;
    return { table, complete: false, problem };
  }

  lacks(kind: Kind): boolean {
    return !this.#tables.has(kind.id);
  }

  resources(): readonly Resource[] {
    return [...this.#resources.values()];
  }

  probe<T>(): ProbeResult<T> {
    return { problem: 'a dump cannot show this' };
  }

  workloadCluster(): Source {
    return this;
  }

  catchUp(): Promise<boolean> {
    return Promise.resolve(false);
  }

  #nodesNotIn(nodes: Table): string[] {
    const names = this.read(Pods)
      .table.list()
      .filter(({ metadata, status }) => status.phase === 'Running' && !metadata.deletionTimestamp)
      .flatMap(({ spec }) => spec.nodeName ?? []);
    return [...new Set(names)].filter((name) => !nodes.get(name));
  }

  #viewsOf(group: string, name: string): Kind[] {
    const id = kindId(group, name);
    let views = this.#views.get(id);
    if (!views) {
      const others = [...kinds, ...this.extraKinds].filter(
        (kind) => kind.group === group && kind.kind === name && kind.id !== id,
      );
      views = [kindFor(group, name), ...others];
      this.#views.set(id, views);
    }
    return views;
  }

  #tableOf(kind: Kind): Table {
    const table = this.#tables.get(kind.id) ?? new Table();
    this.#tables.set(kind.id, table);
    return table;
  }

  #noteHeartbeat(raw: RawObject): void {
    const { spec, status } = heartbeat.safeParse(raw).data ?? {};
    if (spec?.renewTime) this.#leases.set(raw.metadata.name, Date.parse(spec.renewTime) || 0);
    const ready = status?.conditions.find(({ type }) => type === 'Ready');
    if (ready?.status !== 'True') return;
    this.#readyNodes.set(raw.metadata.name, Date.parse(ready.lastHeartbeatTime ?? '') || 0);
  }
}

/** The same guess that apimachinery makes when it has no discovery. */
export function pluralOf(kind: string): string {
  const name = kind.toLowerCase();
  if (name === 'endpoints') return name;
  if (/(s|x|ch|sh)$/.test(name)) return `${name}es`;
  return /[^aeiou]y$/.test(name) ? `${name.slice(0, -1)}ies` : `${name}s`;
}
