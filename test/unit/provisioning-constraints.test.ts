import { describe, expect, it } from 'vitest';
import { findingIn } from '../support/diagnose.ts';
import {
  app,
  ARCH,
  machine,
  oneOf,
  pool,
  refused,
  REGION,
  running,
  systemNode,
  ZONE,
} from '../support/provisioning.ts';

const TOO_LARGE = 'no instance type has enough resources';
const NO_OFFER = 'no instance type met all requirements';

describe('constraints', () => {
  it('include the taint of the pool that has the GPUs', () => {
    const gpus = pool('ml', { taints: [{ key: 'nvidia.com/gpu', effect: 'NoSchedule' }] });
    const trainer = app('api', { requests: { 'nvidia.com/gpu': 1 } });
    const { why } = findingIn([pool(), gpus, systemNode(), trainer, refused(TOO_LARGE)]);
    expect(why).toContain('NodePool ml: the pod does not tolerate');
  });

  it('point to subnets only for a zone in which no node runs', () => {
    const whyIn = (zone) => {
      const pinned = app('api', { spec: { nodeSelector: { [ZONE]: zone } } });
      return findingIn([pool(), systemNode(), pinned, refused(NO_OFFER)]).why;
    };
    expect(whyIn('eu-west-1c')).toContain('no subnet');
    expect(whyIn('eu-west-1a')).not.toContain('no subnet');
  });

  it('name a region that the provider does not have, beside those in use', () => {
    const { why } = findingIn([
      pool('fleet', { requirements: [oneOf(REGION, 'eu-central-1')] }),
      systemNode({ [REGION]: 'nbg1' }),
      app(),
      refused('no instance type met the scheduling requirements or had a required offering'),
    ]);
    expect(why).toMatch(/region=eu-central-1.*nbg1/);
  });

  it('are listed together when each could be met alone', () => {
    const term = { topologyKey: ZONE, labelSelector: { matchLabels: { app: 'api' } } };
    const affinity = {
      podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] },
    };
    const { why } = findingIn([
      pool(),
      machine('node-1', { pool: 'general' }),
      app('api', {
        spec: { affinity, nodeSelector: { [ZONE]: 'eu-west-1a' } },
        pods: [{}, running('node-1')],
      }),
      refused('unsatisfiable topology constraint for pod anti-affinity'),
    ]);
    expect(why).toMatch(/anti-affinity.*zone=eu-west-1a/);
  });

  it.each([
    [
      'an architecture',
      { requirements: [oneOf(ARCH, 'amd64')] },
      { [ARCH]: 'arm64' },
      /arch=arm64 but the pool allows only amd64/,
    ],
    [
      'a taint',
      { taints: [{ key: 'gpu', effect: 'NoSchedule' }] },
      {},
      /does not tolerate its taint gpu:NoSchedule/,
    ],
    [
      'a misspelt label',
      { labels: { workload: 'api' } },
      { worklaod: 'api' },
      /did you mean workload/,
    ],
  ])('name %s that keeps the pod from every pool', (_, options, nodeSelector, words) => {
    const finding = findingIn([
      pool('general', options),
      systemNode(),
      app('api', { spec: { nodeSelector } }),
    ]);
    expect(finding).toMatchObject({
      cause: 'pool-excludes-pod',
      why: expect.stringMatching(words),
    });
  });

  it("name the volume that ties the pod to a zone outside the pool's", () => {
    const required = {
      nodeSelectorTerms: [
        { matchExpressions: [oneOf('topology.ebs.csi.aws.com/zone', 'eu-west-1c')] },
      ],
    };
    const { why } = findingIn([
      pool('general', { requirements: [oneOf(ZONE, 'eu-west-1a')] }),
      systemNode(),
      app('api', {
        spec: { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] },
      }),
      {
        apiVersion: 'v1',
        kind: 'PersistentVolume',
        metadata: { name: 'pv-1' },
        spec: { nodeAffinity: { required } },
      },
      {
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata: { name: 'data', namespace: 'shop' },
        spec: { volumeName: 'pv-1' },
        status: { phase: 'Bound' },
      },
    ]);
    expect(why).toMatch(
      /eu-west-1c \(where its volume data is\) but the pool allows only eu-west-1a/,
    );
  });

  it('need only one of several affinity terms to be met', () => {
    const nodeSelectorTerms = ['arm64', 'amd64'].map((arch) => ({
      matchExpressions: [oneOf(ARCH, arch)],
    }));
    const affinity = {
      nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
    };
    const full = pool('general', { requirements: [oneOf(ARCH, 'amd64')], limits: { cpu: 0 } });
    expect(findingIn([full, systemNode(), app('api', { spec: { affinity } })]).cause).toBe(
      'pool-limit-reached',
    );
  });

  it('list a spot pin that finds no offering', () => {
    const nodeSelector = { 'karpenter.sh/capacity-type': 'spot', [ZONE]: 'eu-west-1c' };
    const { why } = findingIn([
      pool(),
      systemNode(),
      app('api', { spec: { nodeSelector } }),
      refused(NO_OFFER),
    ]);
    expect(why).toMatch(/capacity-type=spot and .*zone=eu-west-1c/);
  });
});
