import { describe, expect, it } from 'vitest';
import { ago, findingIn } from '../support/diagnose.ts';
import { condition, node, ownedBy, pod } from '../support/drains.ts';
import {
  degraded,
  failing,
  machineConfigFails,
  operator,
  pool,
  taking,
  updating,
  UPDATING,
  working,
} from '../support/openshift.ts';

describe('operators', () => {
  const registry = { namespace: 'openshift-image-registry' };

  it('follows the operator at the bottom of several to its claim', () => {
    const volumes = [{ name: 'storage', persistentVolumeClaim: { claimName: 'registry-storage' } }];
    const finding = findingIn([
      failing('Cluster operators console, image-registry are degraded'),
      degraded('console', 'route not available'),
      degraded('image-registry', 'no available replicas'),
      node('a'),
      pod('registry-0', undefined, { ...registry, spec: { volumes } }),
      {
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata: { name: 'registry-storage', ...registry, creationTimestamp: ago(600) },
        spec: { storageClassName: 'gone' },
        status: { phase: 'Pending' },
      },
      { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClassList' },
    ]);

    expect(finding.chain).toContain('ClusterOperator/image-registry');
    expect(finding.chain.at(-1)).toBe(
      'PersistentVolumeClaim/openshift-image-registry/registry-storage',
    );
  });

  it('follows a message to the dead node that it names', () => {
    const finding = findingIn([
      failing('Cluster operator etcd is degraded'),
      degraded('etcd', 'NodeControllerDegraded: The master nodes not ready: node "m-1" not ready'),
      node('m-1', { ready: 'Unknown' }),
    ]);

    expect(finding.chain.at(-1)).toBe('Node/m-1');
  });

  it('follows a DaemonSet that waits for a node to the one that has long been dead', () => {
    const message = 'DaemonSet "/openshift-multus/multus" is not available (awaiting 1 nodes)';
    const network = [
      working('network'),
      operator('network', [condition('Progressing', 'True', 200, { message })]),
    ];

    expect(findingIn([network, node('a', { ready: 'Unknown' })]).cause).toBe('node-unreachable');
    expect(findingIn([network, node('a', { ready: 'Unknown', readyFor: 5 })]).cause).toBe(
      'operator-slow',
    );
  });

  it('quotes why an operator that has not begun is not upgradeable', () => {
    const dns = operator('dns', [
      condition('Progressing', 'False', 900, { reason: 'AsExpected' }),
      condition('Upgradeable', 'False', 900, { message: 'DNS is Unmanaged' }),
    ]);

    expect(findingIn([working('dns'), dns]).why).toMatch(/not yet updated.*DNS is Unmanaged/);
  });

  it('follows a guard pod to the static pod that it probes', () => {
    const namespace = 'openshift-etcd';
    const finding = findingIn([
      failing('Cluster operator etcd is degraded'),
      degraded('etcd', 'a member is unhealthy'),
      node('m'),
      pod('etcd-guard-m', 'm', { namespace, state: 'unready' }),
      pod('etcd-m', 'm', {
        namespace,
        state: 'crashing',
        ownerReferences: ownedBy('Node', 'm', 'v1'),
      }),
    ]);

    expect(finding.why).toMatch(/static pod etcd-m.*keeps crashing/);
  });

  it('quotes why an unavailable operator is degraded too', () => {
    const finding = findingIn([
      failing('Cluster operator image-registry is not available'),
      operator('image-registry', [
        condition('Available', 'False', 160, { message: 'The deployment does not exist' }),
        condition('Degraded', 'True', 160, { message: 'storage backend not configured' }),
      ]),
    ]);

    expect(finding.why).toContain('does not exist; storage backend not configured');
  });

  it('stays with a failing upgrade when another release is asked for and turned down', () => {
    const stuck = failing('Cluster operator etcd is degraded');
    stuck.spec.desiredUpdate = { version: '4.18.1' };
    stuck.status.conditions.push(
      condition('ReleaseAccepted', 'False', 60, { reason: 'PreconditionChecks' }),
    );

    expect(findingIn([stuck, degraded('etcd', 'no leader')]).why).toContain('no leader');
  });

  it('quotes the operator when nothing else shows, and not one whose name is part of it', () => {
    const finding = findingIn([
      failing('Cluster operator kube-storage-version-migrator is degraded'),
      degraded('storage', 'unrelated'),
      degraded('kube-storage-version-migrator', 'certificate expired'),
    ]);

    expect(finding.why).toContain('kube-storage-version-migrator is degraded: certificate expired');
  });

  it('follows a Deployment that the upgrade applies itself', () => {
    const finding = findingIn([
      failing(
        'deployment openshift-dns-operator/dns-operator has some replicas that are not progressing',
        'WorkloadNotProgressing',
      ),
      node('a'),
      pod('dns-operator-h-1', 'a', {
        namespace: 'openshift-dns-operator',
        state: 'crashing',
        labels: { 'pod-template-hash': 'h' },
        ownerReferences: ownedBy('ReplicaSet', 'dns-operator-h'),
      }),
    ]);

    expect(finding.chain).toEqual([
      'ClusterVersion/version',
      'Pod/openshift-dns-operator/dns-operator-h-1',
    ]);
  });

  it('speaks up when an operator has shown no progress for hours', () => {
    expect(findingIn([working('network'), updating('network')]).cause).toBe('operator-slow');
  });
});

describe('several suspects', () => {
  it('follows the operator that the others depend on', () => {
    const { why } = findingIn([
      failing('Cluster operators authentication, console, ingress are degraded'),
      degraded('authentication', 'the route does not answer'),
      degraded('console', 'the route does not answer'),
      degraded('ingress', 'no load balancer'),
    ]);

    expect(why).toContain('Operator ingress is degraded: no load balancer');
  });

  it('takes the pool that is behind when none is marked as required', () => {
    const { chain } = findingIn([
      machineConfigFails,
      pool('worker', UPDATING),
      node('a', taking('worker')),
    ]);

    expect(chain).toContain('MachineConfigPool/worker');
  });
});
