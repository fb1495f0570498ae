import { readFileSync } from 'node:fs';
import { Blueprint } from '../../sandbox/cluster-api/blueprint.ts';
import { managed } from '../../sandbox/cluster-api/install.ts';
import { Workspace } from '../../sandbox/programs/workspace.ts';
import { selfSigned } from '../../sandbox/programs/self-signed.ts';
import { DumpSource } from '../../src/cluster/dump-source.ts';
import { Snapshot } from '../../src/cluster/snapshot.ts';
import { NOW } from './diagnose.ts';

export { managed };
export const HOOK = 'pre-terminate.delete.hook.machine.cluster.x-k8s.io';
export const PAUSED = { 'cluster.x-k8s.io/paused': '' };
export const CA_PATH = '/etc/containerd/registry.example.com.crt';
export const SECRET_FILE = { path: '/etc/kubernetes/vsphere.conf', content: 'hunter2-bootstrap' };

export const blueprintAt = (now = NOW, generation = 'v1beta1') =>
  new Blueprint('fleet', 'alpha', generation, () => now);

/** Says that a dump was asked for these kinds, and that there are none beyond those given. */
export const none = (...kinds) =>
  kinds.map((kind) => {
    const apiVersion =
      { Pod: 'v1', Node: 'v1', VolumeAttachment: 'storage.k8s.io/v1' }[kind] ??
      blueprintAt().apiVersionOf(kind);
    return { apiVersion, kind: `${kind}List` };
  });

/** The objects as a live cluster that serves no other kinds. `answer` stands in for every probe. */
export function liveSnapshotOf(objects, answer, now = NOW) {
  const source = new DumpSource();
  for (const object of objects.flat(Infinity)) source.add(object);
  const read = source.read.bind(source);
  const live = {
    origin: 'live',
    probe: answer,
    read: (kind) => ({ table: read(kind).table, complete: true }),
  };
  return new Snapshot(Object.assign(source, live), now);
}

export const whole = (parts) => [...managed(parts), parts.node];

/** A healthy Cluster with one worker, for a test to add its incident to. */
export const plan = blueprintAt();
export const around = [plan.cluster(), whole(plan.machine('w-ok', { address: '192.0.2.20' }))];
export const booted = (options = {}, name = 'w-1') =>
  plan.machine(name, { state: 'booted', ...options });

export function silence(node, since) {
  node.status.conditions = [{ type: 'Ready', status: 'Unknown', lastTransitionTime: since }];
  return node;
}

/** New certificates, by name, each as `{ pem, key }`. */
export async function certificates(options) {
  const workspace = new Workspace('certificates');
  const made = {};
  for (const [name, how] of Object.entries(options)) {
    const { cert, key } = await selfSigned(workspace, name, how);
    made[name] = { pem: readFileSync(cert, 'utf8'), key: readFileSync(key, 'utf8') };
  }
  await workspace.close();
  return made;
}

export const base64 = (text) => Buffer.from(text).toString('base64');
export const caFiles = (pem) => [
  SECRET_FILE,
  { path: CA_PATH, encoding: 'base64', content: base64(pem) },
];

/** A healthy one-node control plane and a worker that never joined, all with one CA. */
export function clusterWithCa(plan, pem, { spec, workerPem = pem } = {}) {
  const files = caFiles(pem);
  return [
    plan.cluster(spec),
    plan.controlPlane({ replicas: 1, files }),
    ...plan.workers(1, files),
    ...whole(plan.machine('cp-1', { controlPlane: true, files })),
    ...managed(plan.machine('w-new', { state: 'booted', files: caFiles(workerPem) })),
  ];
}
