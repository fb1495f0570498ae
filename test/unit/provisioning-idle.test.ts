import { describe, expect, it } from 'vitest';
import { ago, findingIn } from '../support/diagnose.ts';
import {
  app,
  condition,
  event,
  failing,
  filled,
  POD,
  pool,
  systemNode,
} from '../support/provisioning.ts';

describe('Karpenter makes no claim and does not refuse', () => {
  const whyWith = (...objects) => findingIn([systemNode(), app(), objects]).why;

  it('for a pool that is static or being deleted', () => {
    const fixed = pool();
    fixed.spec.replicas = 2;
    expect(whyWith(fixed)).toContain('static, with replicas set to 2');
    const metadata = { deletionTimestamp: ago(1) };
    expect(whyWith(pool('general', { metadata }))).toContain('general, which is being deleted');
  });

  it('when it expects the pod to fit a node that is there', () => {
    const nomination = event(POD, 'Nominated', 'Pod should schedule on: node/node-1');
    expect(whyWith(pool(), filled('node-1', { pool: undefined }), nomination)).toMatch(
      /expects the pod to fit node-1, which has 0 of 4 cpu free/,
    );
    const stopped = app('karpenter', { pods: [failing('system-1')] });
    expect(whyWith(pool(), filled('node-1'), nomination, stopped)).toContain('No Karpenter pod');
  });

  it('while a condition of the node class stays Unknown', () => {
    const nodeClass = {
      apiVersion: 'karpenter.k8s.aws/v1',
      kind: 'EC2NodeClass',
      metadata: { name: 'default' },
      status: { conditions: [condition('Ready', 'Unknown'), condition('AMIsReady', 'Unknown')] },
    };
    const conditions = [condition('Ready', 'Unknown')];
    expect(whyWith(pool('general', { conditions }), nodeClass)).toContain('AMIsReady is Unknown');
  });
});
