import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { canAllHold } from '../../src/diagnosis/provisioning/requirements.ts';
import { meets } from '../../src/diagnosis/selectors.ts';
import { amountsLine, editedAmounts } from '../../src/remedies/typed-amounts.ts';
import { library, offerOf } from '../support/diagnose.ts';
import {
  app,
  machine,
  oneOf,
  pool,
  refused,
  running,
  systemNode,
  TYPE,
  ZONE,
} from '../support/provisioning.ts';

const changesOf = (offer) => offer.plan.writes[0].changes.map(({ path, to }) => [path.at(-1), to]);

it('no remedy may delete a NodeClaim', () => {
  const needs = library.remedies.flatMap((remedy) => remedy.needs);
  expect(needs.filter(({ kind, verb }) => kind.kind === 'NodeClaim' && verb === 'delete')).toEqual(
    [],
  );
});

describe('raise-pool-limit', () => {
  const atLimit = (options = {}, labels = {}) => [
    pool('general', {
      limits: { cpu: 5, memory: '20Gi' },
      used: { cpu: 4, memory: '16Gi' },
      ...options,
    }),
    machine('node-1', { pool: 'general', labels }),
    app('api', { requests: { cpu: '3', memory: '2Gi' }, pods: [{}, running('node-1')] }),
  ];
  const raise = (objects, past) => offerOf('raise-pool-limit', objects, past);

  it('raises every limit that a whole machine would exceed', () => {
    expect(changesOf(raise(atLimit()))).toEqual([
      ['cpu', '8'],
      ['memory', '32Gi'],
    ]);
  });

  it("takes the approver's own figure", () => {
    expect(changesOf(raise(atLimit(), { input: ' CPU = 10 ' }))[0]).toEqual(['cpu', '10']);
  });

  it.each([
    ['on Cloudfleet', atLimit({}, { 'cfke.io/provider': 'hetzner' }), {}, /overwrites/],
    ['a pool that is switched off', atLimit({ limits: { cpu: 0 } }), {}, /on purpose/],
    [
      'a pool under GitOps',
      atLimit({ metadata: { labels: { 'argocd.argoproj.io/instance': 'infra' } } }),
      {},
      /Argo CD/,
    ],
    [
      'a limit set far below what is in use',
      atLimit({ limits: { cpu: 1 } }),
      {},
      /lowered on purpose/,
    ],
    ['a fourth raise', atLimit(), { runs: 3 }, /keeps growing/],
    ['too little for a machine', atLimit(), { input: 'cpu=7' }, /no room/],
    ['a lower limit', atLimit(), { input: 'cpu=2' }, /no more than/],
    ['a slipped digit', atLimit(), { input: 'cpu=80' }, /twice/],
    ['what is no quantity', atLimit(), { input: 'cpu=lots' }, /not a positive quantity/],
    ['another resource', atLimit(), { input: 'gpu=1' }, /does not set/],
  ])('refuses %s', (_, objects, past, reason) => {
    expect(raise(objects, past).refused).toMatch(reason);
  });
});

describe('swap-pin-for-family', () => {
  const pinned = (type, options = {}, rest = [pool(), systemNode()]) => [
    rest,
    app('api', { spec: { nodeSelector: { [TYPE]: type, [ZONE]: 'z' } }, ...options }),
    refused('no instance type met all requirements'),
  ];
  const swap = (objects) => offerOf('swap-pin-for-family', objects);
  const required = { nodeSelectorTerms: [{ matchExpressions: [oneOf(TYPE, 'c7g.large')] }] };
  const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: required } };

  it.each([
    ['c7g.large', [pool(), systemNode()], 'karpenter.k8s.aws/instance-family', 'c7g'],
    ['cpx31', [systemNode({ 'cfke.io/provider': 'hetzner' })], 'cfke.io/instance-family', 'cpx'],
    [
      'n2-standard-4',
      [pool(), systemNode({ 'cfke.io/provider': 'gcp' })],
      'cfke.io/instance-family',
      'n2',
    ],
  ])('swaps %s, and keeps the zone', (type, rest, key, family) => {
    expect(changesOf(swap(pinned(type, {}, rest)))).toEqual([
      [TYPE, undefined],
      [key, family],
    ]);
  });

  it.each([
    ['a pod without requests', pinned('c7g.large', { requests: {} }), /smallest machine/],
    ['a paused Deployment', pinned('c7g.large', { paused: true }), /paused/],
    ['a pin in an affinity', pinned('c7g.large', { spec: { affinity } }), /node affinity/],
    [
      'a second pin',
      pinned('c7g.large', { spec: { affinity, nodeSelector: { [TYPE]: 'c7g.large' } } }),
      /too/,
    ],
    [
      'a bare pod',
      pinned('c7g.large', { pods: [{ metadata: { ownerReferences: [] } }] }),
      /no controller/,
    ],
    [
      'a pool with no other size',
      pinned('c7g.large', {}, [
        pool('general', { requirements: [oneOf(TYPE, 'c7g.large', 'm6i.large')] }),
        systemNode(),
      ]),
      /another size/,
    ],
    ['an unknown provider', pinned('c7g.large', {}, [systemNode()]), /Nothing shows/],
  ])('refuses %s', (_, objects, reason) => {
    expect(swap(objects).refused).toMatch(reason);
  });

  it('refuses when the template has moved on from the pod', () => {
    const objects = pinned('c7g.large');
    objects[1][0].spec = { template: { spec: { nodeSelector: { [TYPE]: 'c7g.xlarge' } } } };
    expect(swap(objects).refused).toMatch(/not what the template/);
  });
});

describe('properties', () => {
  const seed = { seed: 3 };
  const proposed = { cpu: 1000, memory: 2 ** 30 };

  it('amounts read back as they were shown', () => {
    fc.assert(
      fc.property(
        fc.integer({ min: 1, max: 1e6 }),
        fc.integer({ min: 1, max: 1023 }),
        (cpu, gibibytes) => {
          const amounts = { cpu, memory: gibibytes * 2 ** 30 };
          expect(editedAmounts(proposed, amountsLine(amounts))).toEqual(amounts);
        },
      ),
      seed,
    );
  });

  it('any typed text gives a reason, or positive amounts of the same resources', () => {
    const word = fc.oneof(
      fc.constantFrom('cpu', 'memory', '=', ',', ' ', '-1', '0', '2Gi', '1e999', '__proto__'),
      fc.string(),
    );
    fc.assert(
      fc.property(fc.array(word), (words) => {
        const result = editedAmounts(proposed, words.join(''));
        if (typeof result === 'string') return true;
        const isSound = Object.values(result).every(
          (amount) => amount > 0 && Number.isFinite(amount),
        );
        return isSound && Object.keys(result).join() === 'cpu,memory';
      }),
      seed,
    );
  });

  it('requirements can all hold exactly when some label meets them', () => {
    const value = fc.integer({ min: 1, max: 5 }).map(String);
    const requirement = fc.oneof(
      fc.record({
        operator: fc.constantFrom('In', 'NotIn'),
        values: fc.array(value, { minLength: 1, maxLength: 3 }),
      }),
      fc.record({ operator: fc.constantFrom('Gt', 'Lt'), values: fc.tuple(value) }),
      fc.record({ operator: fc.constantFrom('Exists', 'DoesNotExist'), values: fc.constant([]) }),
    );
    const labels = [{}, ...[0, 1, 2, 3, 4, 5, 6].map((size) => ({ size: String(size) }))];
    fc.assert(
      fc.property(fc.array(requirement, { minLength: 1, maxLength: 4 }), (drawn) => {
        const all = drawn.map((each) => ({ ...each, key: 'size' }));
        return canAllHold(all) === labels.some((set) => all.every((each) => meets(set, each)));
      }),
      { ...seed, numRuns: 2000 },
    );
  });
});
