import { z } from 'zod';
import { defineKind, type Kind } from '../../cluster/objects/kind.ts';
import { groupOf, type KubeObject } from '../../cluster/objects/object.ts';
import { kindFor, kinds } from '../../cluster/objects/registry.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import type { RawObject } from '../../cluster/table.ts';
import { groupBy } from '../../diagnosis/indexes.ts';
import { listed } from '../../text/phrases.ts';
import type { Playbook } from '../playbook.ts';
import type { Reach } from '../reach.ts';
import { reachOf, sitesOfBuiltIn, sitesOfSteps } from '../sites.ts';
import { sitesOfDetection, sitesOfRemedies } from './form.ts';
import { hiderFor } from './hidden.ts';
import { pick } from './pick.ts';
import type { Detection } from './schema.ts';
import { lastChangeFor } from './since.ts';

export type Detecting = Playbook & { detect: Detection };

/** One version of an object, cut down to what some playbooks read. */
export interface Viewed extends KubeObject {
  /** As CEL values. */
  fields: { status?: { conditions?: unknown } };
  /** In epoch seconds, for each of the view's playbooks. */
  lastChanges: (number | undefined)[];
}

/** The playbooks that detect on one kind share one list and watch of it. */
export interface View {
  kind: Kind<Viewed>;
  playbooks: readonly Detecting[];
  /** The object as explainers, guards and built-in remedies know it. */
  objectOf(viewed: Viewed, snapshot: Snapshot): KubeObject | undefined;
}

export function viewsFor(playbooks: readonly Playbook[]): View[] {
  const detecting = playbooks.filter((playbook): playbook is Detecting => Boolean(playbook.detect));
  const byKind = groupBy(detecting, ({ detect }) => `${detect.apiVersion} ${detect.kind}`);
  return [...byKind].map(([type, alike]) => viewOf(`playbooks: ${type}`, alike));
}

function viewOf(id: string, playbooks: readonly Detecting[]): View {
  const { apiVersion, kind } = (playbooks[0] as Detecting).detect;
  const usual = kindFor(groupOf(apiVersion), kind);
  // Such kinds are held anyway, so the view repeats nothing of them but their names.
  const isHeld = kinds.includes(usual);
  const hides = hiderFor({ apiVersion, kind });
  // Not until the kind is found, so that a playbook for an absent one costs nothing.
  const reach = once(() => fieldsReadBy(playbooks));
  const clocks = once(() => playbooks.map(({ detect }) => lastChangeFor(detect.when)));

  const schema = z.custom<RawObject>().transform((raw, context): Viewed => {
    const { name, namespace } = raw.metadata;
    const fields = pick(raw, reach(), hides);
    const lastChanges = clocks().map((lastChange) => lastChange(raw as object));
    if (isHeld) return { metadata: { name, namespace }, fields, lastChanges } as Viewed;

    const { data: object } = usual.schema.safeParse(raw);
    if (!object) context.addIssue('is malformed');
    return { ...object, fields, lastChanges } as Viewed;
  });

  return {
    playbooks,
    kind: {
      ...defineKind({
        id,
        group: usual.group,
        kind,
        apiVersion,
        schema,
        hides: `what ${listed(playbooks.map((playbook) => playbook.id))} would find`,
        addOn: playbooks.every(({ file }) => file === undefined),
        needsManagedFields: true,
      }),
      get metadataOnly() {
        const { whole, items, fields } = reach();
        const isMetadata = [...fields.keys()].every((key) =>
          /^(metadata|apiVersion|kind)$/.test(key),
        );
        return (isMetadata && !whole && !items) || usual.id === 'Secret';
      },
    },
    objectOf(viewed, snapshot) {
      if (isHeld) return snapshot.get(usual, viewed.metadata.name, viewed.metadata.namespace);
      const { fields: _fields, lastChanges: _lastChanges, ...object } = viewed;
      return object;
    },
  };
}

function fieldsReadBy(playbooks: readonly Detecting[]): Reach {
  const variables = reachOf(
    playbooks.flatMap((playbook) => [
      ...sitesOfDetection(playbook.detect),
      ...sitesOfBuiltIn(playbook),
      ...sitesOfSteps([], playbook.addedSteps),
      ...sitesOfRemedies(playbook.declaredRemedies),
    ]),
  );
  const object = variables.field('object');
  if (playbooks.some(({ declaredRemedies }) => declaredRemedies.length > 0))
    object.field('apiVersion');

  const conditions = variables.fields.get('conditions');
  if (!conditions) return object;
  const condition = object.field('status').field('conditions').item();
  const named = [...conditions.fields.values()];
  condition.whole ||= [conditions, ...named].some(({ whole, items }) => whole || items);
  for (const field of ['type', ...named.flatMap(({ fields }) => [...fields.keys()])]) {
    condition.field(field).whole = true;
  }
  return object;
}

function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}
