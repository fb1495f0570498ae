import type { Kind } from '../objects/kind.ts';
import type { KubeObject } from '../objects/object.ts';
import type { Reading } from '../source.ts';
import type { ClusterApi } from '../api/api.ts';
import { type LiveOptions, LiveSource } from './live-source.ts';

/** For someone with rights in one namespace: what cannot be listed everywhere is listed there. */
export class NamespaceSource extends LiveSource {
  constructor(
    api: ClusterApi,
    private readonly namespace: string,
    options: LiveOptions,
  ) {
    super(api, options);
  }

  override read<T extends KubeObject>(kind: Kind<T>, namespace?: string): Reading<T> {
    const wide = super.read(kind, namespace);
    if (!wide.problem || wide.unreachable) return wide;

    const narrow = super.read(
      { ...kind, id: `${kind.id} here`, perNamespace: true },
      this.namespace,
    );
    if (!narrow.complete) return wide;
    if (namespace === this.namespace) return narrow;
    return {
      table: narrow.table,
      complete: false,
      problem: `${wide.problem} outside ${this.namespace}`,
    };
  }
}
