import { expect, it } from 'vitest';
import { DumpSource } from '../../src/cluster/dump-source.ts';
import { Pods } from '../../src/cluster/objects/pod.ts';
import { Snapshot } from '../../src/cluster/snapshot.ts';
import { forceDeletePod } from '../../src/remedies/deletions/force-delete-pod.ts';
import { apiService, deleted, namespace, node, pod, terminating } from '../support/deletions.ts';
import { findingsOn, NOW, offerIn } from '../support/diagnose.ts';

/** A live cluster in which the bot may list every kind but one. */
function liveWithout(forbidden, objects) {
  const source = new DumpSource();
  for (const object of objects) source.add(object);
  const read = source.read.bind(source);
  const live = {
    origin: 'live',
    read: (kind) => ({ table: read(kind).table, complete: kind.kind !== forbidden }),
  };
  return new Snapshot(Object.assign(source, live), NOW);
}

const onDeadNode = [node('a'), node('c', 'Unknown'), terminating(pod('shop/web', 'c'))];
const held = [node('a'), deleted(pod('shop/web', 'a'), { finalizers: ['mesh.example.com/leave'] })];
const deadApi = [namespace('old'), apiService('v1.scale.example.com', 'scaler/adapter')];

it.each([
  ['out-of-service', 'Lease', onDeadNode],
  ['out-of-service', 'Pod', onDeadNode],
  ['force-delete-pod', 'Lease', onDeadNode],
  ['remove-finalizer', 'Deployment', held],
  ['remove-api-service', 'Service', deadApi],
])('refuses %s when a live cluster hides its %s objects', (id, kind, objects) => {
  const refusal = (forbidden) =>
    offerIn(findingsOn(liveWithout(forbidden, objects))[0], id).refused;

  expect(refusal(undefined)).toBeNull();
  expect(refusal(kind)).toMatch(/cannot be (read|seen)/);
});

it('forces no pod off a node that cannot be read', () => {
  const snapshot = liveWithout('Node', [terminating(pod('shop/web', 'c'))]);
  const link = { object: snapshot.get(Pods, 'web', 'shop') };

  expect(forceDeletePod.plan({ link, snapshot }).refused).toMatch(/Nodes cannot be read/);
});
