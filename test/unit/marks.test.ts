import { describe, expect, it } from 'vitest';
import { DumpSource } from '../../src/cluster/dump-source.ts';
import { Pods } from '../../src/cluster/objects/pod.ts';
import { ReplicaSets } from '../../src/cluster/objects/workloads.ts';
import { Snapshot } from '../../src/cluster/snapshot.ts';
import { Table } from '../../src/cluster/table.ts';
import { isMarked } from '../../src/diagnosis/marks.ts';
import { newBlindSpotOf } from '../../src/incidents/blind-spots.ts';
import { objectionTo } from '../../src/remedies/guards.ts';
import { targetOf } from '../../src/remedies/writes/write.ts';
import { NOW } from '../support/diagnose.ts';
import { incidentWith } from '../support/incidents.ts';

const MARK = 'unstick.io/ignore';

/** Objects in `shop`, each the controller of the next. The one of kind `marked` has the annotation. */
function lineage(steps, marked?) {
  const objects = steps.map(([apiVersion, kind, name], at) => {
    const [ownerVersion, ownerKind, ownerName] = steps[at - 1] ?? [];
    const owner = { apiVersion: ownerVersion, kind: ownerKind, name: ownerName, controller: true };
    const metadata = {
      name,
      namespace: 'shop',
      uid: name,
      labels: { 'pod-template-hash': '5f7' },
      annotations: kind === marked ? { [MARK]: 'true' } : {},
      ownerReferences: ownerKind ? [owner] : [],
    };
    return { apiVersion, kind, metadata };
  });
  return [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } }, ...objects];
}

const WEB = [
  ['apps/v1', 'Deployment', 'web'],
  ['apps/v1', 'ReplicaSet', 'web-5f7'],
  ['v1', 'Pod', 'web-5f7-a'],
];
const REPORT = [
  ['batch/v1', 'CronJob', 'report'],
  ['batch/v1', 'Job', 'report-manual'],
  ['v1', 'Pod', 'report-manual-a'],
];
const DATABASE = [
  ['apps/v1', 'StatefulSet', 'db'],
  ['v1', 'Pod', 'db-0'],
];

/** Stands for a live cluster, and lists the kinds that were asked of it. */
function liveWith(objects, isForbidden = () => false) {
  const dump = new DumpSource();
  for (const object of objects) dump.add(object);
  const asked = [];
  const read = (kind, namespace) => {
    asked.push(kind.kind);
    return isForbidden(kind, namespace)
      ? { table: new Table(), complete: false, problem: 'It is forbidden' }
      : { table: dump.read(kind).table, complete: true };
  };
  const snapshot = new Snapshot({ origin: 'live', read }, NOW);
  return { snapshot, asked, pod: snapshot.list(Pods)[0] };
}

describe('an annotation above a pod', () => {
  it.each([
    ['Deployment', WEB],
    ['CronJob', REPORT],
    ['Job', REPORT],
    ['StatefulSet', DATABASE],
  ])('counts on its %s', (kind, steps) => {
    const { snapshot, pod } = liveWith(lineage(steps, kind));
    expect(isMarked(pod, MARK, snapshot)).toBe(true);
  });

  it('ends when the Deployment drops it, though the ReplicaSet keeps its copy', () => {
    const { snapshot, pod, asked } = liveWith(lineage(WEB, 'ReplicaSet'));
    expect(isMarked(pod, MARK, snapshot)).toBe(false);
    expect(asked).not.toContain('ReplicaSet');
  });

  it('counts on a ReplicaSet that has no Deployment', () => {
    const { snapshot, pod } = liveWith(lineage(WEB.slice(1), 'ReplicaSet'));
    expect(isMarked(pod, MARK, snapshot)).toBe(true);
  });
});

describe('a kind that cannot be read', () => {
  it.each([
    ['Namespace', WEB],
    ['Deployment', WEB],
    ['CronJob', REPORT],
    ['StatefulSet', DATABASE],
  ])('refuses a write to a pod whose %s may opt out', (hidden, steps) => {
    function objection(isForbidden?) {
      const { snapshot, pod } = liveWith(lineage(steps), isForbidden);
      const writes = [{ type: 'delete', target: targetOf(pod, snapshot) }];
      return objectionTo({ writes }, [snapshot])?.refused;
    }
    expect(objection()).toBeUndefined();
    expect(objection(({ kind }) => kind === hidden)).toMatch(`${hidden}s cannot be read`);
  });

  it("hides an incident once it reaches the incident's own namespace", () => {
    function blindSpotsWith(...forbidden) {
      const { snapshot } = liveWith([], (_, namespace) => forbidden.includes(namespace));
      for (const namespace of forbidden) snapshot.list(ReplicaSets, namespace);
      return snapshot.blindSpots;
    }
    const incident = incidentWith();
    incident.facets.namespaces = ['shop'];
    incident.seenDespite = [...blindSpotsWith('vault').inDetail().keys()];

    expect(newBlindSpotOf(incident, blindSpotsWith('vault', 'hr').inDetail())).toBeUndefined();
    const wider = blindSpotsWith('vault', 'shop');
    expect(newBlindSpotOf(incident, wider.inDetail())).toMatch(/forbidden/);
    expect(wider.size).toBe(1);
  });
});
