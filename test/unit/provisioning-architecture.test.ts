import { describe, expect, it, vi } from 'vitest';
import { ago, findingsIn, findingsOn, offerOf, snapshotOf } from '../support/diagnose.ts';
import { ownedBy, thing } from '../support/pods.ts';
import { app, ARCH, failing, machine, pool, running } from '../support/provisioning.ts';

const changesOf = (offer) => offer.plan.writes[0].changes.map(({ path, to }) => [path.at(-1), to]);

describe('an image for another architecture', () => {
  const arm = machine('arm-1', { labels: { [ARCH]: 'arm64' } });
  const amd = machine('amd-1');
  const cannotExecute = (node) =>
    failing(node, { exitCode: 255, message: 'exec /app: exec format error' });
  const noBuild = {
    reason: 'ErrImagePull',
    message: 'no match for platform in manifest: not found',
  };
  const pin = (objects) => offerOf('pin-architecture', objects);

  it.each([
    ['the runtime says so', [cannotExecute('arm-1')]],
    ['the registry has no build', [failing('arm-1', { waiting: noBuild })]],
    [
      'it exits with 255 there and runs elsewhere',
      [failing('arm-1', { exitCode: 255 }), running('amd-1')],
    ],
  ])('is pinned when %s', (_, pods) => {
    const offer = pin([arm, amd, app('api', { pods })]);
    expect(changesOf(offer)).toEqual([[ARCH, 'amd64']]);
    expect(offer.plan.effect).toContain('fit amd-1');
  });

  it.each([
    ['the image runs on that architecture too', [cannotExecute('arm-1'), running('arm-1')]],
    ['it is an ordinary crash', [failing('arm-1'), running('amd-1')]],
    ['only the exit code hints at it', [failing('arm-1', { exitCode: 255 })]],
  ])('is not the cause when %s', (_, pods) => {
    expect(findingsIn([arm, amd, app('api', { pods })])).toEqual([]);
  });

  it.each([
    ['exec /app: exec format error', ['wrong-architecture']],
    ['panic: no database', []],
  ])('is judged by one look at a log that ends in "%s"', async (log, causes) => {
    const objects = [arm, amd, app('api', { pods: [failing('arm-1'), failing('arm-1')] })];
    const probes = new Map();
    const probing = (answer) =>
      Object.assign(snapshotOf(objects), {
        probe: (probe) => (probes.set(probe.key, probe), answer),
      });
    findingsOn(probing({ problem: 'not yet' }));
    expect(probes.size).toBe(1);

    const text = vi.fn().mockResolvedValue(log);
    const value = await [...probes.values()][0].run({ text });
    expect(text.mock.calls[0][0].path).toMatch(/\/log\?container=main&previous=true/);
    expect(findingsOn(probing({ value })).map(({ cause }) => cause)).toEqual(causes);
  });

  it('is not pinned in a DaemonSet that still serves other such nodes with its old image', () => {
    const [workload, , ...pods] = app('cni', {
      pods: [cannotExecute('arm-1'), running('amd-1'), running('arm-2')],
    });
    const daemons = { ...workload, kind: 'DaemonSet' };
    for (const { metadata } of pods) metadata.ownerReferences = ownedBy(daemons);
    const [stuck, other, old] = pods;
    old.spec.containers[0].image = 'registry.example.com/cni:1';
    const nodes = [arm, amd, machine('arm-2', { labels: { [ARCH]: 'arm64' } })];

    expect(pin([nodes, daemons, stuck, other]).refused).toBeNull();
    expect(pin([nodes, daemons, pods]).refused).toMatch(/still works on arm-2/);
  });

  it('is not pinned where that would delete the pod that keeps a deleted claim', () => {
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    const [workload, , stuck] = app('db', { spec: { volumes }, pods: [cannotExecute('arm-1')] });
    const set = { ...workload, kind: 'StatefulSet' };
    stuck.metadata.ownerReferences = ownedBy(set);
    const claim = thing('v1', 'PersistentVolumeClaim', 'data', { status: { phase: 'Bound' } });
    const objects = [arm, amd, pool(), set, stuck, claim];

    expect(pin(objects).refused).toBeNull();
    claim.metadata.deletionTimestamp = ago(1);
    expect(pin(objects).refused).toMatch(/data is being deleted/);
  });

  it('counts on a pool that can make the right node', () => {
    expect(
      pin([arm, pool(), app('api', { pods: [cannotExecute('arm-1')] })]).plan.effect,
    ).toContain('NodePool general');
  });

  it.each([
    ['nowhere to go', [arm, app('api', { pods: [cannotExecute('arm-1')] })], /No amd64 node/],
    ['no known build', [arm, amd, app('api', { pods: [cannotExecute('amd-1')] })], /Rebuild/],
    [
      'a selector for ARM',
      [
        arm,
        amd,
        app('api', { spec: { nodeSelector: { [ARCH]: 'arm64' } }, pods: [cannotExecute('arm-1')] }),
      ],
      /rule out amd64/,
    ],
  ])('is not pinned with %s', (_, objects, reason) => {
    expect(pin(objects).refused).toMatch(reason);
  });
});
