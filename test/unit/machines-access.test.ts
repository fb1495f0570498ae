import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { pod } from '../../sandbox/cluster/index.ts';
import { inlineKubeconfig } from '../../src/cluster/api/kubeconfig-secret.ts';
import { membersIn } from '../../src/cluster/probes/etcd.ts';
import { clusterAccess } from '../../src/cluster/api/settings.ts';
import { objectionToRemoval } from '../../src/remedies/writes/etcd-member.ts';
import { findingsOn, offerIn } from '../support/diagnose.ts';
import { blueprintAt, liveSnapshotOf, managed, whole } from '../support/machines.ts';

describe('a kubeconfig Secret', () => {
  const read = (user, cluster = {}) =>
    inlineKubeconfig(
      stringify({
        'current-context': 'c',
        contexts: [{ name: 'c', context: { cluster: 'k', user: 'u' } }],
        clusters: [{ name: 'k', cluster: { server: 'https://127.0.0.1:1', ...cluster } }],
        users: [{ name: 'u', user }],
      }),
      'Secret fleet/a',
    );

  it('gives its inline credentials, and always verifies the server', async () => {
    const config = await read({ token: 't' }, { 'insecure-skip-tls-verify': true });
    expect(config.getCurrentUser().token).toBe('t');
    expect(config.getCurrentCluster().skipTLSVerify).toBe(false);
  });

  it.each([
    [/exec plugin/, { exec: { command: 'true' } }],
    [/auth provider/, { 'auth-provider': { name: 'oidc' } }],
    [/file path/, { tokenFile: 'token' }],
    [/file path/, { 'token-file': 'token' }],
    [/file path/, { 'client-key': 'key' }],
    [/file path/, { 'client-certificate': 'cert' }],
    [/file path/, {}, { 'certificate-authority': 'ca' }],
    [/not https/, {}, { server: 'http://127.0.0.1:1' }],
  ])('is refused for %s', async (reason, user, cluster) => {
    await expect(read(user, cluster)).rejects.toThrow(reason);
  });

  it('is never quoted when it cannot be read', async () => {
    await expect(inlineKubeconfig('token: "hunter2', 'Secret fleet/a')).rejects.toThrow(
      /^Secret fleet\/a holds no kubeconfig under the key "value"$/,
    );
  });
});

it('leaves Secrets off by default, and takes no ssh user that reads as an option', () => {
  expect(clusterAccess.parse({ workloadClusters: {} }).workloadClusters.fromSecrets).toBe(false);
  const ssh = { identityFile: '/key', knownHostsFile: '/hosts' };
  expect(clusterAccess.parse({ ssh }).ssh.user).toBe('capv');
  expect(clusterAccess.safeParse({ ssh: { ...ssh, user: '-v' } }).success).toBe(false);
});

describe('etcd members', () => {
  it('keep all 64 bits of their IDs, whatever their names', () => {
    fc.assert(
      fc.property(
        fc.bigInt(1n, 2n ** 64n - 1n),
        fc.oneof(fc.string(), fc.constant(',"ID":1')),
        (id, name) => {
          const stdout = `{"members":[{"ID":${id},"name":${JSON.stringify(name)}}]}`;
          expect(membersIn({ stdout, stderr: '' })).toMatchObject([{ id: id.toString(16), name }]);
        },
      ),
      { seed: 5 },
    );
  });

  it('are left alone when a joining Machine has their peer address', () => {
    const plan = blueprintAt();
    const member = (name, healthy) => ({
      id: name,
      name,
      healthy,
      learner: false,
      peerHosts: ['192.0.2.9'],
    });
    const value = {
      members: [member('a', true), member('b', true), member('c', false)],
      leader: 'a',
      alarms: [],
    };
    const offer = (address) => {
      const objects = [
        plan.cluster(),
        // The control plane names no member, so the orphan is found in the live list.
        plan.controlPlane({ conditions: [plan.condition('EtcdClusterHealthy', 'Unknown')] }),
        ['a', 'b'].map((name) => whole(plan.machine(name, { controlPlane: true }))),
        {
          ...pod('kube-system/etcd-a'),
          status: { conditions: [{ type: 'Ready', status: 'True' }] },
        },
        managed(plan.machine('d', { controlPlane: true, state: 'booted', address })),
      ];
      const answer = ({ key }) => ({ value: key.startsWith('etcd') ? value : null });
      return offerIn(findingsOn(liveSnapshotOf(objects, answer))[0], 'remove-etcd-member');
    };
    expect(offer('192.0.2.8').title).toBe('Remove etcd member c (c)');
    expect(offer('192.0.2.9').refused).toMatch(/may be joining as that member/);
  });

  it('are removed only when dead, with a quorum before and after', () => {
    const member = fc.record({
      name: fc.constantFrom('', 'a', 'b', 'c', 'd'),
      learner: fc.constantFrom(false, false, false, true),
      healthy: fc.constantFrom(true, true, false, undefined),
    });
    let allowed = 0;
    fc.assert(
      fc.property(
        fc.array(member, { minLength: 1, maxLength: 5 }),
        fc.constantFrom('0', '1'),
        (list, leader) => {
          const members = list.map((one, at) => ({ ...one, id: String(at) }));
          if (objectionToRemoval('0', { members, leader, alarms: [] })) return;
          allowed++;
          const healthy = members.filter((one) => one.healthy).length;
          expect([members[0].healthy, leader]).toEqual([false, '1']);
          expect(members.every((one) => one.name && !one.learner)).toBe(true);
          expect(healthy * 2).toBeGreaterThan(members.length);
        },
      ),
      { seed: 5, numRuns: 3000 },
    );
    expect(allowed).toBeGreaterThan(0);
  });
});
