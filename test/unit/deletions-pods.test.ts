import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { isOlder } from '../../src/diagnosis/versions.ts';
import { outOfService } from '../../src/remedies/deletions/out-of-service.ts';
import {
  attachment,
  deleted,
  deployment,
  node,
  none,
  object,
  ownedBy,
  pod,
  service,
  terminating,
  warning,
  webhook,
} from '../support/deletions.ts';
import { ago, findingIn, findingsIn, offerIn, snapshotOf } from '../support/diagnose.ts';

const healthy = [node('a'), node('b')];
const dead = node('c', 'Unknown');
const web = terminating(pod('shop/web-1', 'c'));
const database = terminating(
  pod('shop/db-0', 'c', { app: 'db', claim: 'data', metadata: ownedBy('StatefulSet', 'db') }),
);
const budget = object('policy/v1', 'PodDisruptionBudget', 'shop/web-pdb', {
  spec: { minAvailable: '50%', selector: { matchLabels: { app: 'web' } } },
});

describe('pods on a dead node', () => {
  it('are one incident, which is critical when a StatefulSet waits', () => {
    const finding = findingIn([healthy, dead, web, database, terminating(pod('mail/smtp', 'c'))]);

    expect(finding).toMatchObject({ cause: 'node-unreachable', severity: 'critical' });
    expect(finding.stuck.toSorted()).toEqual(['Pod/mail/smtp', 'Pod/shop/db-0', 'Pod/shop/web-1']);
    expect(finding.why).toMatch(/cannot replace it.*Node c is unreachable.*3 Terminating pods/);
  });

  it('blames the node, not the finalizer of a Job that waits for the pod to end', () => {
    const job = terminating(pod('shop/report', 'c'), {
      finalizers: ['batch.kubernetes.io/job-tracking'],
    });

    expect(findingIn([healthy, dead, job]).cause).toBe('node-unreachable');
  });

  it('quotes a kubelet that says why it is NotReady', () => {
    const sick = node('c', 'False', { message: 'PLEG is not healthy' });

    expect(findingIn([healthy, sick, web]).why).toMatch(/c is NotReady.*PLEG is not healthy/);
  });

  it('tells a deleted node from one that the dump does not show', () => {
    expect(findingIn([healthy, web]).cause).toBe('node-gone');
    expect(findingIn([web]).why).toMatch(/node could not be read/);
  });

  it('says that changing the budget would do nothing, only where a budget selects the pod', () => {
    const finding = findingIn([healthy, dead, web, budget]);

    expect(finding.why).toContain('Changing budget web-pdb would do nothing');
    expect(finding.warnings.join()).toMatch(/object has been modified.*harmless retry/);
    expect(JSON.stringify(findingIn([healthy, dead, database, budget]))).not.toMatch(/budget/i);
  });

  it.each([
    ['v1.28.11+rke2r1', true],
    ['v1.30.8+rke2r2', true],
    ['v1.30.9+rke2r1', false],
    ['v1.30.10+rke2r1', false],
    ['v1.28.11+k3s1', false],
  ])("on %s passes on the vendor's upgrade advice: %s", (version, advised) => {
    const { warnings } = findingIn([healthy, node('c', 'Unknown', { version }), web, budget]);

    expect(warnings.some((line) => line.includes('SUSE advises upgrading to v1.30.9'))).toBe(
      advised,
    );
  });

  it('orders releases by number, whatever their suffix', () => {
    const part = fc.nat(40);
    const release = fc.tuple(part, part, part);
    const rank = ([major, minor, patch]) => major * 1e4 + minor * 100 + patch;
    fc.assert(
      fc.property(
        release,
        release,
        (a, b) => isOlder(`v${a.join('.')}-eks-1`, b.join('.')) === rank(a) < rank(b),
      ),
      { seed: 1 },
    );
    expect(isOlder('', 'v1.26.0')).toBe(false);
  });
});

describe('silence', () => {
  it.each([
    ['a long grace period that has not run out', { minutes: -30, grace: 7200 }],
    ['a deadline that has only just passed', { minutes: 1 }],
  ])('holds for %s', (_, deletion) => {
    expect(findingsIn([healthy, terminating(pod('shop/web-1', 'a'), deletion)])).toEqual([]);
  });

  it('holds for a dead node that nothing waits on, and for one that has just come back', () => {
    expect(findingsIn([healthy, dead])).toEqual([]);
    expect(findingsIn([healthy, node('c', 'True', { minutes: 0.5 }), web])).toEqual([]);
  });
});

describe('pods on a live node', () => {
  const cluster = [healthy, node('c'), service('shop/web'), service('default/kubernetes')];

  it.each([
    ['runtime-cannot-stop-pod', 'failed to "KillContainer" for "main": context deadline exceeded'],
    [
      'network-teardown-failing',
      'failed to destroy network for sandbox "9f": calico: Unauthorized',
    ],
    ['unmount-failing', 'failed to unmount /var/lib/kubelet/pods/x: device or resource busy'],
  ])('tells %s from the event, and offers no force', (cause, message) => {
    const finding = findingIn([cluster, web, warning(web, 'FailedKillPod', message)]);

    expect(finding).toMatchObject({ cause, remedies: [] });
    expect(finding.why).toContain(message);
  });

  it('narrows it down from the containers once the events have expired', () => {
    const status = {
      containerStatuses: [{ name: 'main', state: { terminated: { exitCode: 0 } } }],
    };
    const exited = terminating(pod('shop/web-1', 'c', { claim: 'media', status }));

    expect(findingIn([cluster, exited]).why).toContain('hung unmount of volume media');
    expect(findingIn([cluster, web]).why).toContain('points to the container runtime');
  });

  const held = deleted(pod('shop/web-1', 'c'), { finalizers: ['mesh.example.com/deregister'] });

  it('names the finalizer once the kubelet is done, even if the node has died since', () => {
    expect(findingIn([healthy, dead, held]).why).toContain('finalizer mesh.example.com/deregister');
  });

  it('finds the dead webhook that stops the finalizer from being removed', () => {
    const finding = findingIn([cluster, held, webhook(['UPDATE'])]);

    expect(finding.why).toMatch(/check.policy.example.com.*Service policy\/gate no longer exists/);
    expect(finding).toMatchObject({ cause: 'webhook-down', remedies: [] });
  });

  it("finds the dead webhook that stops the kubelet's last delete", () => {
    const scaledDown = [service('policy/gate'), deployment('policy/gate', 0)];

    expect(findingIn([cluster, web, webhook(['*']), scaledDown]).why).toMatch(
      /policy\/gate is scaled to 0/,
    );
  });

  it.each([
    ['fails open', [webhook(['UPDATE'], { failurePolicy: 'Ignore' })]],
    ['only sees creation', [webhook(['CREATE'])]],
    [
      'selects other objects',
      [webhook(['UPDATE'], { objectSelector: { matchLabels: { app: 'x' } } })],
    ],
    [
      'selects other namespaces',
      [webhook(['UPDATE'], { namespaceSelector: { matchLabels: { a: 'b' } } })],
    ],
    ['has match conditions', [webhook(['UPDATE'], { matchConditions: [{ name: 'x' }] })]],
    [
      'is up',
      [webhook(['UPDATE']), service('policy/gate'), pod('policy/gate-1', 'a', { app: 'gate' })],
    ],
  ])('does not blame a webhook that %s', (_, objects) => {
    expect(findingIn([cluster, held, objects]).cause).toBe('finalizer-held');
  });

  it('does not take a Service for gone because the dump is of another namespace', () => {
    expect(
      findingIn([healthy, node('c'), service('shop/web'), held, webhook(['UPDATE'])]).cause,
    ).toBe('finalizer-held');
  });
});

describe('forcing pods off a node', () => {
  const lease = (minutes) =>
    object('coordination.k8s.io/v1', 'Lease', 'kube-node-lease/c', {
      spec: { renewTime: ago(minutes) },
    });
  const refusal = (id, objects) => offerIn(findingIn([web, objects]), id).refused;

  describe.each(['force-delete-pod', 'out-of-service'])('%s', (id) => {
    it('needs two people to confirm that the machine is off', () => {
      const offer = offerIn(findingIn([healthy, dead, web, lease(70)]), id);

      expect(offer).toMatchObject({ risk: 'high', refused: null });
      expect(offer.plan.attest).toMatch(/behind c is powered off/);
    });

    it.each([
      ['the kubelet still reports', [healthy, node('c', 'False')], /still reports/],
      ['the node may be rebooting', [healthy, node('c', 'Unknown', { minutes: 2 })], /rebooting/],
      ['the lease is fresh', [healthy, dead, lease(1)], /renewed its lease/],
      ['most nodes are unreachable', [node('a'), node('b', 'Unknown'), dead], /2 of 3 nodes/],
    ])('is refused when %s', (_, objects, reason) => {
      expect(refusal(id, objects)).toMatch(reason);
    });
  });

  it('force-deletes only stateless pods that are past their deadline', () => {
    const early = terminating(pod('shop/web-2', 'c'), { minutes: -5 });
    const offer = offerIn(findingIn([healthy, dead, web, early, database]), 'force-delete-pod');

    expect(offer.diff).toEqual(['force-delete Pod/shop/web-1']);
    expect(offer.plan.effect).toContain('1 other pod stays');
  });

  it.each([
    [database, /StatefulSet/],
    [terminating(pod('shop/files', 'c', { claim: 'files' })), /persistent volume/],
    [
      terminating(pod('shop/web-1', 'c'), { finalizers: ['a.example.com/b'] }),
      /forcing does not remove/,
    ],
  ])('does not force-delete a pod that it would harm or not free (%#)', (stuck, reason) => {
    expect(offerIn(findingIn([healthy, dead, stuck]), 'force-delete-pod').refused).toMatch(reason);
  });

  it('force-deletes a pod whose node is gone', () => {
    expect(refusal('force-delete-pod', healthy)).toBeNull();
  });

  const tainted = { taints: [{ key: 'node.kubernetes.io/out-of-service', effect: 'NoExecute' }] };
  const master = { labels: { 'node-role.kubernetes.io/control-plane': '' } };
  const optedOut = { annotations: { 'unstick.io/no-remedies': 'true' } };

  it.each([
    ['is tainted already', [healthy, node('c', 'Unknown', { spec: tainted })], /already/],
    [
      'runs the control plane',
      [healthy, node('c', 'Unknown', { metadata: master })],
      /control-plane/,
    ],
    ['is too old for it', [node('c', 'Unknown', { version: 'v1.25.9' })], /before 1.26/],
    [
      'has a pod that opts out',
      [healthy, dead, terminating(pod('bank/core', 'c', { metadata: optedOut }))],
      /bank\/core/,
    ],
  ])('does not taint a node that %s', (_, objects, reason) => {
    expect(refusal('out-of-service', objects)).toMatch(reason);
  });

  it('keeps the taint until the node is Ready or known to be gone', () => {
    const { plan } = offerIn(
      findingIn([healthy, dead, database, attachment('pv-1', 'c')]),
      'out-of-service',
    );
    const isOver = (...objects) => outOfService.isOver(plan.temporary.subject, snapshotOf(objects));

    expect(plan.effect).toContain('detach 1 volume');
    expect(plan.temporary.forMs).toBeUndefined();
    expect([isOver(dead), isOver(node('c', 'False')), isOver()]).toEqual([false, false, false]);
    expect([isOver(node('c')), isOver(none('Node'))]).toEqual([true, true]);
  });
});
