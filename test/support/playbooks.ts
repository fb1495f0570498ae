import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { reportOn } from '../../src/assessment/report.ts';
import { DumpSource } from '../../src/cluster/dump-source.ts';
import { Snapshot } from '../../src/cluster/snapshot.ts';
import { FAULT } from '../../src/playbooks/examine.ts';
import { loadLibrary } from '../../src/playbooks/library.ts';
import { ago, NOW } from './diagnose.ts';

export const STALE_LOCK = `id: stale-lock
title: A migration lock is still held
detect:
  apiVersion: v1
  kind: ConfigMap
  when: object.metadata.?labels[?'lock'].orValue('') == 'held'
  for: 30m
why: Lock {{ object.metadata.name }} was never released.
steps:
  - text: Ask the team that owns it.
`;

/** A folder that goes when the test ends. An object is written as YAML. */
export function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), 'unstick-playbooks-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    const isRaw = typeof content === 'string' || Buffer.isBuffer(content);
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), isRaw ? content : stringify(content));
  }
  return folder;
}

export const libraryOf = (...playbooks) =>
  loadLibrary({
    folder: folderWith(Object.fromEntries(playbooks.map((one, at) => [`${at}.yaml`, one]))),
  });

/** A playbook on Widgets, unless `detect` says otherwise. */
export const playbook = (detect, more = {}) => ({
  id: 'mine',
  title: 'It is stuck',
  why: 'It waits.',
  detect: { apiVersion: 'example.com/v1', kind: 'Widget', for: '30m', ...detect },
  ...more,
});

/** A day old. */
export const widget = (name, { metadata, ...rest } = {}) => ({
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  metadata: { name, namespace: 'shop', uid: name, creationTimestamp: ago(1440), ...metadata },
  ...rest,
});

export const lock = (name, metadata = {}, more = {}) =>
  widget(name, {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { labels: { lock: 'held' }, ...metadata },
    ...more,
  });

export function sourceOf(library, objects) {
  const source = new DumpSource(library.kinds);
  for (const object of objects) source.add(object);
  return source;
}

export function check(library, source, now = NOW) {
  const snapshot = new Snapshot(source, now);
  const report = reportOn(snapshot, { library });
  const faults = [...snapshot.blindSpots].filter(([key]) => key.startsWith(FAULT));
  return {
    ...report,
    faults: faults.map(([, line]) => line),
    stuck: report.findings.flatMap(({ stuck }) => stuck.map((ref) => ref.split('/').at(-1))),
  };
}

export const run = (library, objects, now = NOW) => check(library, sourceOf(library, objects), now);
