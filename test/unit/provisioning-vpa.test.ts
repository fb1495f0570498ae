import { describe, expect, it } from 'vitest';
import { Pods } from '../../src/cluster/objects/pod.ts';
import { capVpa } from '../../src/remedies/provisioning/cap-vpa.ts';
import { findingIn, offerOf, snapshotOf } from '../support/diagnose.ts';
import { app, machine, pool, resizedTo, running, vpa } from '../support/provisioning.ts';

const changesOf = (offer) => offer.plan.writes[0].changes.map(({ path, to }) => [path.at(-1), to]);

describe('a VerticalPodAutoscaler', () => {
  const huge = { memory: '900Gi' };
  const inflated = (options = {}, pods = [resizedTo(huge)]) => [
    machine('node-1', { memory: '15Gi' }),
    app('api', { pods }),
    vpa(huge, options),
  ];
  const cap = (objects, input) => offerOf('cap-vpa', objects, { input });
  const typesOf = (offer) => offer.plan.writes.map(({ type }) => type);

  it('is blamed with or without a provisioner, its annotation or its own object', () => {
    const [node, workload, autoscaler] = inflated();
    const unmarked = app('api', { pods: [{ requests: huge }] });
    for (const objects of [
      inflated(),
      [inflated(), pool('general', { limits: { memory: '64Gi' } })],
      [node, unmarked, autoscaler],
      [node, workload],
    ]) {
      expect(findingIn(objects).why).toMatch(
        /VerticalPodAutoscaler api-sizer raised the memory request .* from 2Gi to 900Gi/,
      );
    }
  });

  it('is not blamed for a request that the template makes, or when it is off', () => {
    const own = app('api', { requests: huge, pods: [resizedTo(huge)] });
    const unmarked = app('api', { pods: [{ requests: huge }] });
    for (const objects of [
      [own, vpa(huge)],
      [unmarked, vpa(huge, { updateMode: 'Off' })],
    ])
      expect(findingIn([machine('node-1'), objects]).cause).not.toBe('vpa-inflated-request');
  });

  it('is capped first, then awaited, and only then are the Pending pods deleted', () => {
    const offer = cap(inflated({}, [resizedTo(huge), resizedTo(huge), running('node-1')]));
    expect(typesOf(offer)).toEqual(['patch', 'wait', 'delete', 'delete']);
    expect(offer.input.value).toBe('memory=8Gi');
  });

  it('is capped below what a replica runs with only by a typed figure, and with a warning', () => {
    const beside = (memory, spare = '15Gi') => [
      machine('node-2', { memory: spare }),
      inflated({}, [resizedTo(huge), { ...resizedTo({ memory }), ...running('node-1') }]),
    ];
    expect(cap(beside('12Gi')).input.value).toBe('memory=12Gi');
    expect(cap(beside('12Gi'), '8Gi').plan.effect).toMatch(/api-7d9f8-1 runs with 12Gi of memory/);
    expect(cap(beside('14Gi', '10Gi')).refused).toMatch(/runs with 14Gi of memory/);
  });

  it('spares a replica that has a node, though the incident holds it up too', () => {
    const snapshot = snapshotOf(inflated({}, [resizedTo(huge), running('node-1')]));
    const stuck = snapshot.list(Pods);
    const link = { object: stuck[0] };
    const { writes } = capVpa.plan({ link, chain: { links: [link] }, snapshot, stuck });

    expect(writes.filter(({ type }) => type === 'delete')).toHaveLength(1);
  });

  it("keeps the wildcard policy's settings in the container's own", () => {
    const wildcard = {
      containerName: '*',
      controlledValues: 'RequestsOnly',
      maxAllowed: { cpu: 2 },
    };
    expect(changesOf(cap(inflated({ policies: [wildcard] })))[0][1]).toEqual({
      ...wildcard,
      containerName: 'main',
      maxAllowed: { cpu: 2, memory: '8Gi' },
    });
  });

  it('that is already capped is left as it is', () => {
    const policies = [{ containerName: 'main', maxAllowed: { memory: '4Gi' } }];
    expect(typesOf(cap(inflated({ policies })))).toEqual(['wait', 'delete']);
  });

  it.each([
    ["below the workload's request", inflated(), '1Gi', /at least 2Gi/],
    [
      'below minAllowed',
      inflated({ policies: [{ containerName: '*', minAllowed: { memory: '6Gi' } }] }),
      '4Gi',
      /at least 6Gi/,
    ],
    ['above every node', inflated(), '32Gi', /still fit no node/],
    [
      'for a bare pod',
      inflated({}, [resizedTo(huge, { ownerReferences: [] })]),
      undefined,
      /no controller/,
    ],
    ['when it cannot be read', inflated().slice(0, 2), undefined, /cannot be read/],
  ])('is not capped %s', (_, objects, input, reason) => {
    expect(cap(objects, input).refused).toMatch(reason);
  });
});
