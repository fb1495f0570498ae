import { describe, expect, it } from 'vitest';
import { Pods } from '../../src/cluster/objects/pod.ts';
import { Attachments, Claims, Volumes } from '../../src/cluster/objects/storage.ts';
import { follow } from '../../src/diagnosis/chain.ts';
import { explainVolumeWait } from '../../src/diagnosis/deletions/attachments.ts';
import { narrate } from '../../src/playbooks/narrate.ts';
import { whyKept } from '../../src/remedies/deletions/finalizer-guards.ts';
import {
  attachment,
  claim,
  deleted,
  node,
  none,
  pod,
  terminating,
  volume,
  warning,
} from '../support/deletions.ts';
import { ago, findingIn, findingsIn, library, offerIn, snapshotOf } from '../support/diagnose.ts';

const nodes = [node('a'), node('b')];
const CLAIM_PROTECTION = 'kubernetes.io/pvc-protection';
const VOLUME_PROTECTION = 'kubernetes.io/pv-protection';
const data = deleted(claim('shop/data'), { finalizers: [CLAIM_PROTECTION] });
const disk = volume('pv-1', 'shop/data');
const user = (name, phase = 'Running', on = 'a') =>
  pod(`shop/${name}`, on, { claim: 'data', phase });

describe('a deleted claim', () => {
  it('is freed of a finished pod, with a word on what becomes of the data', () => {
    const finding = findingIn([nodes, data, disk, user('import', 'Succeeded')]);
    const offer = offerIn(finding, 'delete-finished-pod');

    expect(finding.why).toContain('finished pod import');
    expect(offer.diff).toEqual(['delete Pod/shop/import']);
    expect(offer.risk).toBe('high');
    expect(offer.plan.effect).toContain('the data on it will be deleted');
  });

  it('is one incident with a pod that cannot mount it, and that pod is not recreated', () => {
    const db = user('db', 'Pending');
    const refusal = warning(
      db,
      'FailedMount',
      'error processing PVC shop/data: PVC is being deleted',
    );
    const finding = findingIn([nodes, data, disk, db, refusal]);

    expect(finding).toMatchObject({ cause: 'claim-in-use', remedies: [] });
    expect(finding.stuck).toContain('Pod/shop/db');
    expect(findingsIn([nodes, data, disk, db])).toHaveLength(2);
  });

  it('is left to a person while a running pod uses it', () => {
    const finding = findingIn([nodes, data, disk, user('import', 'Succeeded'), user('db')]);

    expect(finding.why).toContain('in use by pod db');
    expect(finding.remedies).toMatchObject([
      { refused: expect.stringContaining('also in use by db') },
    ]);
  });

  it("is held by an ephemeral volume's pod, but not by a namesake's in another namespace", () => {
    const scratch = deleted(claim('shop/build-tmp'), { finalizers: [CLAIM_PROTECTION] });
    const build = pod('shop/build', 'a');
    build.spec.volumes = [{ name: 'tmp', ephemeral: {} }];

    expect(findingIn([nodes, scratch, build]).cause).toBe('claim-in-use');
    expect(findingIn([nodes, data, pod('mail/db', 'a', { claim: 'data' })]).cause).toBe(
      'finalizer-held',
    );
  });

  it('is one incident with its volume and its pod on a dead node', () => {
    const going = deleted(disk, { finalizers: [VOLUME_PROTECTION] });
    const finding = findingIn([
      nodes,
      node('c', 'Unknown'),
      going,
      data,
      terminating(user('db', 'Running', 'c')),
    ]);

    expect(finding.chain).toEqual([
      'PersistentVolume/pv-1',
      'PersistentVolumeClaim/shop/data',
      'Pod/shop/db',
      'Node/c',
    ]);
  });

  it('is silent while its pod shuts down', () => {
    expect(findingsIn([nodes, data, terminating(user('db'), { minutes: -10 })])).toEqual([]);
  });

  it('says so when pods cannot be seen, once most grace periods are over', () => {
    const older = deleted(data, { minutes: 120, finalizers: [CLAIM_PROTECTION] });

    expect(findingIn([older])).toMatchObject({ cause: 'claim-users-unknown', remedies: [] });
    expect(findingsIn([data])).toEqual([]);
  });
});

describe('protection finalizers', () => {
  const noAttachments = none('VolumeAttachment', 'storage.k8s.io/v1');
  const released = volume('pv-1', 'shop/data', { phase: 'Released' });

  function onClaim(...objects) {
    const snapshot = snapshotOf([data, objects]);
    return whyKept(CLAIM_PROTECTION, snapshot.list(Claims)[0], snapshot);
  }
  function onVolume(...objects) {
    const snapshot = snapshotOf([none('PersistentVolumeClaim'), objects]);
    return whyKept(VOLUME_PROTECTION, snapshot.list(Volumes)[0], snapshot);
  }

  it('stay while in use, or while that is unknown', () => {
    expect(onClaim(user('import', 'Succeeded'))).toMatch(/held by import/);
    expect(onClaim()).toMatch(/cannot be read/);
    expect(onVolume(disk, noAttachments)).toMatch(/bound or attached/);
    expect(onVolume(released, attachment('pv-1', 'a'))).toMatch(/bound or attached/);
    expect(onVolume(released)).toMatch(/cannot be read/);
  });

  it('may go once nothing uses what they protect', () => {
    expect(onClaim(none('Pod'))).toBeUndefined();
    expect(onVolume(released, noAttachments)).toBeUndefined();
  });

  it('are explained on a volume whose claim lives on', () => {
    const finding = findingIn([
      deleted(disk, { finalizers: [VOLUME_PROTECTION] }),
      claim('shop/data'),
    ]);

    expect(finding.why).toContain('bound to claim shop/data');
    expect(finding.remedies).toEqual([]);
  });
});

describe('a released volume', () => {
  function released(persistentVolumeReclaimPolicy, minutes) {
    const status = { phase: 'Released', lastPhaseTransitionTime: minutes && ago(minutes) };
    return { ...volume('pv-1', 'shop/data', { persistentVolumeReclaimPolicy }), status };
  }

  it("is reported with its provisioner's error when it should have been deleted", () => {
    const failure = warning(disk, 'VolumeFailedDelete', 'disk has snapshots');

    expect(findingIn([released('Delete', 200), failure]).why).toMatch(
      /disk.example.com has not deleted the disk: disk has snapshots/,
    );
  });

  it.each([
    ['Retain', 200],
    ['Delete', 5],
    ['Delete', undefined],
  ])('is silent with policy %s after %s minutes', (policy, minutes) => {
    expect(findingsIn([released(policy, minutes)])).toEqual([]);
  });
});

describe('attachments', () => {
  const finalizers = ['external-attacher/disk-example-com'];
  const storage = [nodes, claim('shop/data'), disk];

  it.each([{}, { detachError: { message: 'timed out' } }])(
    'says that the node has gone: %j',
    (status) => {
      const stranded = deleted(attachment('pv-1', 'gone', status), { finalizers });

      expect(findingIn([storage, stranded]).why).toContain('gone, a node that no longer exists');
      expect(findingIn([stranded]).why).not.toContain('no longer exists');
    },
  );

  it('reports a failing detach, and a driver that does not answer', () => {
    const failing = attachment('pv-1', 'a', { detachError: { message: 'disk is locked' } });

    expect(findingIn([storage, deleted(failing, { finalizers })])).toMatchObject({
      title: 'Volume pv-1 will not detach from a',
      why: 'Volume pv-1 is still attached to a. CSI driver disk.example.com fails to detach it: disk is locked',
      remedies: [],
    });
    expect(findingIn([storage, deleted(attachment('pv-1', 'a'), { finalizers })]).cause).toBe(
      'detach-unanswered',
    );
    expect(findingsIn([storage, deleted(failing, { finalizers, minutes: 2 })])).toEqual([]);
  });

  it('finds nothing wrong with one that serves a running pod', () => {
    const snapshot = snapshotOf([storage, user('db'), attachment('pv-1', 'a')]);

    expect(follow({ object: snapshot.list(Attachments)[0] }, snapshot)).toBeUndefined();
  });

  function whyPending(...objects) {
    const snapshot = snapshotOf([storage, user('new', 'Pending', 'b'), objects]);
    const chain = follow(
      { object: snapshot.get(Pods, 'new', 'shop'), explain: explainVolumeWait },
      snapshot,
    );
    const story = chain && narrate(chain, library);
    expect([...snapshot.blindSpots.keys()].join()).not.toContain('fault');
    return story?.why;
  }

  it("follows a pod's volume to whatever keeps it on its last node", () => {
    const mounted = node('c', 'True', {
      status: { volumesInUse: ['kubernetes.io/csi/disk.example.com^disk-pv-1'] },
    });

    expect(whyPending(attachment('pv-1', 'a'), user('old'))).toMatch(/Multi-Attach.*in use by old/);
    expect(whyPending(attachment('pv-1', 'c'), node('c', 'Unknown'))).toMatch(/c is unreachable/);
    expect(whyPending(attachment('pv-1', 'c'), mounted)).toMatch(/unmount has not finished/);
    expect(whyPending(attachment('pv-1', 'c'))).toMatch(/node no longer exists/);
  });

  it('reports a failing attach, and does not blame a volume that many nodes may share', () => {
    const failing = attachment('pv-1', 'b', {
      attached: false,
      attachError: { message: 'too many disks' },
    });
    const shared = volume('pv-1', 'shop/data', { accessModes: ['ReadWriteMany'] });

    expect(whyPending(failing)).toMatch(/fails to attach.*too many disks/);
    expect(whyPending(shared, attachment('pv-1', 'a'), user('old'))).toBeUndefined();
  });
});

it('dates a released volume by its failure, where its phase has no date', () => {
  const released = volume('pv-1', 'shop/data', { phase: 'Failed' });
  const failure = warning(released, 'VolumeFailedDelete', 'the disk is attached');

  expect(findingIn([released, { ...failure, firstTimestamp: ago(90) }]).why).toContain(
    'the disk is attached',
  );
  expect(findingsIn([released, { ...failure, firstTimestamp: ago(5) }])).toEqual([]);
});
