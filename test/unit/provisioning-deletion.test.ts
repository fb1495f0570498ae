import { describe, expect, it } from 'vitest';
import { ago, findingIn } from '../support/diagnose.ts';
import {
  app,
  condition,
  failing,
  machine,
  POD,
  pool,
  readyClaim,
  running,
  systemNode,
} from '../support/provisioning.ts';

describe('a NodeClaim that is being deleted', () => {
  const metadata = { deletionTimestamp: ago(90), finalizers: ['karpenter.sh/termination'] };
  const node = machine('node-1', { pool: 'general', metadata });

  it('is one incident with the drain of its node', () => {
    const held = {
      ...running('node-1'),
      metadata: { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } },
    };
    const { chain, stuck } = findingIn([
      pool(),
      node,
      readyClaim('general-a1', 'node-1', { metadata }),
      app('api', { pods: [held] }),
    ]);
    expect(chain).toEqual(['Node/node-1', POD]);
    expect(stuck).toContain('NodeClaim/general-a1');
  });

  it.each([
    ['is gone', systemNode()],
    ['is drained', node],
  ])('waits for the provider once its node %s', (_, left) => {
    const more = [condition('InstanceTerminating', 'True')];
    const finding = findingIn([
      pool(),
      left,
      readyClaim('general-a1', 'node-1', { metadata, more }),
    ]);
    expect(finding).toMatchObject({ cause: 'instance-not-terminating', remedies: [] });
  });

  it('is followed to a volume that will not detach', () => {
    const more = [
      condition('Drained', 'True'),
      condition('VolumesDetached', 'Unknown', 'AwaitingVolumeDetachment'),
    ];
    const attachment = {
      apiVersion: 'storage.k8s.io/v1',
      kind: 'VolumeAttachment',
      metadata: {
        name: 'csi-1',
        deletionTimestamp: ago(80),
        finalizers: ['external-attacher/ebs'],
      },
      spec: {
        attacher: 'ebs.csi.aws.com',
        nodeName: 'node-1',
        source: { persistentVolumeName: 'pv-1' },
      },
      status: { attached: true, detachError: { message: 'volume is busy' } },
    };
    const { why } = findingIn([
      pool(),
      node,
      attachment,
      readyClaim('general-a1', 'node-1', { metadata, more }),
    ]);
    expect(why).toContain('volume is busy');
  });

  it("names someone else's finalizer", () => {
    const foreign = { ...metadata, finalizers: ['example.com/inventory'] };
    const { why } = findingIn([
      pool(),
      systemNode(),
      readyClaim('general-a1', 'node-1', { metadata: foreign }),
    ]);
    expect(why).toContain('example.com/inventory');
  });

  it('is followed to a Karpenter that is down', () => {
    const controller = app('karpenter', {
      labels: { 'app.kubernetes.io/name': 'karpenter' },
      pods: [failing('system-1')],
    });
    const { stuck } = findingIn([
      pool(),
      systemNode(),
      controller,
      node,
      readyClaim('general-a1', 'node-1', { metadata }),
    ]);
    expect(stuck).toContain('NodeClaim/general-a1');
  });
});
