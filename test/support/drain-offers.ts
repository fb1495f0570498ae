/** What the remedies for a blocked drain offer, in clusters built with drains.ts. */
import { findingsIn, offerIn } from './diagnose.ts';
import { budget, ownedBy } from './drains.ts';

export const offerOf = (id, objects) =>
  offerIn(
    findingsIn(objects).find(({ stuck }) => stuck.includes('Node/a')),
    id,
  );
export const changesOf = ({ plan }) =>
  plan.writes.flatMap(({ target, changes }) =>
    changes.map(({ path, to }) => [target.name, path.at(-1), to]),
  );

export const crashing = { state: 'crashing' };
export const operated = { ownerReferences: ownedBy('Cluster', 'orders', 'postgresql.cnpg.io/v1') };
export const closed = (name, metadata) => budget(name, { maxUnavailable: 0 }, metadata);
