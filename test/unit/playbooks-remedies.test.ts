import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { ago } from '../support/diagnose.ts';
import { libraryOf, playbook, run, widget } from '../support/playbooks.ts';

const fix = (patch, more = {}) => ({
  id: 'fix',
  title: 'Fix {{ name }}',
  risk: 'low',
  effect: 'It runs.',
  patch,
  ...more,
});
const libraryWith = (...remedies) => libraryOf(playbook({ when: true }, { remedies }));
const offerFor = (remedy, parts) =>
  run(libraryWith(remedy), [widget('w', parts)]).findings[0].remedies[0];

describe('a declared patch', () => {
  it('is planned field by field, with the old values and exact new ones', () => {
    const patch = {
      metadata: { labels: { lock: null, was: '{{ object.spec.size }}' } },
      spec: {
        size: '{{ object.spec.size + 1 }}',
        same: true,
        parts: [{ name: 'b', image: 'x:{{ object.spec.size }}' }],
        zones: ['z'],
      },
    };
    const offer = offerFor(fix(patch), {
      metadata: { labels: { lock: 'held' } },
      spec: {
        size: 2,
        same: true,
        parts: [{ name: 'a' }, { name: 'b', image: 'x:1' }],
        zones: ['y'],
      },
    });

    expect(offer).toMatchObject({ title: 'Fix w', risk: 'low', refused: null });
    expect(offer.plan.writes).toEqual([
      {
        type: 'patch',
        target: {
          apiVersion: 'example.com/v1',
          kind: 'Widget',
          namespace: 'shop',
          name: 'w',
          uid: 'w',
        },
        changes: [
          { path: ['metadata', 'labels', 'lock'], from: 'held' },
          { path: ['metadata', 'labels', 'was'], to: '2' },
          { path: ['spec', 'size'], from: 2, to: 3 },
          { path: ['spec', 'parts', { where: { name: 'b' } }, 'image'], from: 'x:1', to: 'x:2' },
          { path: ['spec', 'zones'], from: ['y'], to: ['z'] },
        ],
      },
    ]);
  });

  it('replaces a list whose items have nothing but a name', () => {
    const { plan } = offerFor(fix({ spec: { pullSecrets: [{ name: 'new' }] } }));
    expect(plan.writes[0].changes).toEqual([
      { path: ['spec', 'pullSecrets'], to: [{ name: 'new' }] },
    ]);
  });

  it.each(['{{ object.spec.size + 1 }}', '[{{ name }}]'])('is refused with a bare %s', (value) => {
    const text = stringify(playbook({ when: true }, { remedies: [fix({ spec: { size: 'X' } })] }));
    expect(() => libraryOf(text.replace('X', value))).toThrow(/:\d+: .*spec.size has a bare/);
  });

  it('can be temporary, and is found by the lookup that finds built-in remedies', () => {
    const remedy = fix({ spec: { paused: true } }, { temporary: '1h' });
    expect(offerFor(remedy).plan.temporary).toEqual({ subject: 'Widget/shop/w', forMs: 3_600_000 });

    const library = libraryWith(remedy, 'label-masters');
    expect(library.remedy('fix').needs).toMatchObject([
      { kind: { kind: 'Widget' }, verb: 'patch' },
    ]);
    expect(library.remedy('label-masters').risk).toBe('low');
    expect(library.remedy('gone')).toBeUndefined();
  });

  it('is not offered unless its `when` is known to hold', () => {
    expect(offerFor(fix({ spec: { a: 1 } }, { when: 'object.spec.safe' }))).toBeUndefined();
  });

  it.each([
    [
      'the object opts out',
      { spec: { a: 1 } },
      { metadata: { annotations: { 'unstick.io/no-remedies': 'true' } } },
      /opts out/,
    ],
    [
      'Flux would revert it',
      { spec: { a: 1 } },
      { metadata: { labels: { 'kustomize.toolkit.fluxcd.io/name': 'apps' } } },
      /would revert/,
    ],
    ['a value is absent', { spec: { a: 'v{{ object.spec.b }}' } }, {}, /is not set/],
    ['an optional is empty', { spec: { a: '{{ object.?spec }}' } }, {}, /has no value/],
    [
      'the list item is absent',
      { spec: { parts: [{ name: 'b', a: 1 }] } },
      { spec: { parts: [] } },
      /no item/,
    ],
    ['it changes nothing', { spec: { a: 1 } }, { spec: { a: 1 } }, /already/],
    [
      'the old value is a credential',
      { spec: { url: 'none' } },
      { spec: { url: 'pg://app:hunter2@db' } },
      /credential/,
    ],
  ])('is refused when %s', (_, patch, parts, reason) => {
    const offer = offerFor(fix(patch), parts);
    expect(offer.refused).toMatch(reason);
    expect(offer.plan).toBeUndefined();
  });

  it.each([
    [fix({ status: { phase: 'Ready' } }), /patch.status cannot be patched/],
    [fix({ spec: {} }), /patch sets no field/],
    [fix({ metadata: { finalizers: [] } }), /finalizers is not a known setting/],
    [fix({ metadata: { annotations: { 'unstick.io/no-remedies': null } } }), /is Unstick's own/],
    [fix({ spec: { a: 1 } }, { risk: 'high' }), /attest is missing/],
    [fix({ spec: { a: 1 } }, { risk: undefined }), /remedies\[0\].risk is missing/],
    [fix({ spec: { a: 1 } }, { id: 'label-masters' }), /as another remedy does/],
    ['label-master', /Did you mean label-masters\?/],
  ])('is refused on loading (%#)', (remedy, message) => {
    expect(() => libraryWith(remedy)).toThrow(message);
  });

  it.each([
    [{ spec: { at: '{{ now }}' } }, /uses now/],
    [
      { spec: { containers: [{ name: 'a', env: [{ name: 'A', value: 'b' }] }] } },
      /can hold secrets/,
    ],
  ])('switches its playbook off if it reads the clock or a hidden field (%#)', (patch, fault) => {
    expect(libraryWith(fix(patch)).faults.get('mine')).toMatch(fault);
  });
});

describe('a built-in remedy', () => {
  const mine = (library, objects) =>
    run(library, objects).findings.find((one) => one.playbook === 'mine');

  it('is planned on the built-in diagnosis of the object, with its guards', () => {
    const metadata = { deletionTimestamp: ago(60), finalizers: ['example.com/cleanup'] };
    const { remedies } = mine(libraryWith('remove-finalizer'), [widget('w', { metadata })]);
    expect(remedies).toMatchObject([
      { title: 'Remove finalizer example.com/cleanup from Widget w', risk: 'high', refused: null },
    ]);
  });

  it('is never aimed at an object of another kind that has the same name', () => {
    const node = widget('w', {
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { namespace: undefined },
      spec: { unschedulable: true },
      status: { conditions: [{ type: 'Ready', status: 'True' }] },
    });
    const onNodes = playbook(
      { apiVersion: 'v1', kind: 'Node', when: true },
      { remedies: ['abandon-drain'] },
    );

    expect(mine(libraryOf(onNodes), [node]).remedies).toMatchObject([{ refused: null }]);
    expect(mine(libraryWith('abandon-drain'), [widget('w'), node]).remedies).toEqual([]);
  });

  it('is not offered where it has nothing to change', () => {
    const type = { apiVersion: 'cluster.x-k8s.io/v1beta1', kind: 'Cluster' };
    const library = libraryOf(playbook({ ...type, when: true }, { remedies: ['resume'] }));
    const remediesFor = (paused) =>
      mine(library, [widget('c', { ...type, spec: { paused } })]).remedies;

    expect(remediesFor(true)).toMatchObject([{ id: 'resume', refused: null }]);
    expect(remediesFor(false)).toEqual([]);
  });
});

describe('a change that an approver must see whole', () => {
  const list = (...items) => fix({ spec: { items } });

  it('is shown to its end, and with names that only sound secret', () => {
    const item = { a: 'x'.repeat(300), b: 'y'.repeat(300), automountToken: false, last: 'end' };
    const { refused, diff } = offerFor(list(item), { spec: {} });
    expect(refused).toBeNull();
    expect(diff.at(-1)).toContain(JSON.stringify(item));
  });

  it.each([
    ['cut', Array.from({ length: 500 }, (_, at) => `item-number-${at}`)],
    ['redacted', [{ password: 's3cr3t' }]],
  ])('is refused, and not kept, if it would be %s', (_, items) => {
    const offer = offerFor(list(...items), { spec: {} });
    expect(offer.refused).toMatch(/too long to show|secret|credential/);
    expect(JSON.stringify(offer)).not.toContain('s3cr3t');
  });
});

it('names a no-break space in CEL, which looks like any other', () => {
  expect(
    libraryWith(fix({ spec: { a: '{{\u00A0name +\u00A0name }}' } })).faults.get('mine'),
  ).toMatch(/no-break space/);
});
