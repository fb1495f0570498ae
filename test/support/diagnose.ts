import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { findingOf } from '../../src/assessment/finding.ts';
import { DumpSource } from '../../src/cluster/dump-source.ts';
import { Snapshot } from '../../src/cluster/snapshot.ts';
import { inOneGo } from '../../src/cluster/turns.ts';
import { examine, FAULT } from '../../src/playbooks/examine.ts';
import { loadLibrary } from '../../src/playbooks/library.ts';

export const NOW = Date.parse('2027-01-02T12:00:00Z');
export const library = loadLibrary();

export const ago = (minutes: number) => new Date(NOW - minutes * 60_000).toISOString();

/** A snapshot of raw objects. `{ apiVersion, kind: 'NodeList' }` says that there are none of a kind. */
export function snapshotOf(objects, now = NOW) {
  const source = new DumpSource(library.kinds);
  for (const object of objects.flat(Infinity)) {
    if (object.kind.endsWith('List')) source.addList(object.apiVersion, object.kind.slice(0, -4));
    else source.add(object);
  }
  return new Snapshot(source, now);
}

/** The overdue findings. Fails if a playbook's expression or an explainer did. */
export function findingsOn(snapshot, { stuckAfterMs, past } = {}) {
  const groups = inOneGo(examine(snapshot, { library, stuckAfterMs })).filter(
    (group) => group.overdue,
  );
  const findings = groups.map((group) => findingOf(group, library, past));
  expect([...snapshot.blindSpots].filter(([key]) => key.startsWith(FAULT))).toEqual([]);
  return findings;
}

export const findingsIn = (objects, options = {}) =>
  findingsOn(snapshotOf(objects, options.now), options);

/** The only finding. */
export function findingIn(objects, options = {}) {
  const findings = findingsIn(objects, options);
  expect(findings.map(({ why }) => why)).toHaveLength(1);
  return findings[0];
}

export const offerIn = (finding, id) => finding.remedies.find((offer) => offer.id === id);

/** What a remedy offers for the only finding, given what was typed and how often it has run. */
export const offerOf = (id, objects, { input, runs = 0 } = {}) =>
  offerIn(findingIn(objects, { past: { inputs: { [id]: input }, runs: { [id]: runs } } }), id);

/** A case under test/cases, as raw objects that a test may vary. */
export function loadCase(name) {
  const read = (file) => readFileSync(new URL(`../cases/${name}/${file}`, import.meta.url), 'utf8');
  const expected = JSON.parse(read('expect.json'));
  const documents = parseAllDocuments(read('cluster.yaml')).map((document) => document.toJS());
  const objects = documents.flatMap((document) => document.items ?? [document]);
  return { objects, expected, now: Date.parse(expected.now) };
}
