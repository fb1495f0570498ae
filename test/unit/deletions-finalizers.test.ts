import { describe, expect, it } from 'vitest';
import { whyKept } from '../../src/remedies/deletions/finalizer-guards.ts';
import {
  deleted,
  deployment,
  none,
  object,
  ownedBy,
  pod,
  service,
  warning,
} from '../support/deletions.ts';
import { ago, findingIn, findingsIn, offerIn, snapshotOf } from '../support/diagnose.ts';
import { cluster, FINALIZER, old, queue } from '../support/old-namespace.ts';

describe('removing a finalizer', () => {
  const removal = (objects, past) =>
    offerIn(findingIn([cluster, old, objects], { past }), 'remove-finalizer');

  it.each([
    'machine.cluster.x-k8s.io',
    'vspherevm.infrastructure.cluster.x-k8s.io/ip-claim-protection',
    'karpenter.sh/termination',
    'karpenter.k8s.aws/termination',
    'service.kubernetes.io/load-balancer-cleanup',
    'external-attacher/disk-example-com',
    'external-provisioner.volume.kubernetes.io/finalizer',
    'finalizer.managedresource.crossplane.io',
    'snapshot.storage.kubernetes.io/volumesnapshot-bound-protection',
    'customresourcecleanup.apiextensions.k8s.io',
    'foregroundDeletion',
    'orphan',
  ])('is refused for %s', (finalizer) => {
    expect(removal(queue('mail', [finalizer])).refused).toContain(
      `Removing ${finalizer} by hand would`,
    );
  });

  it("is refused for any finalizer on an infrastructure provider's object", () => {
    const vm = deleted(object('infrastructure.cluster.x-k8s.io/v1beta1', 'ExampleVM', 'old/vm'), {
      finalizers: [FINALIZER],
    });

    expect(whyKept(FINALIZER, vm, snapshotOf([vm]))).toMatch(/machine's life cycle/);
  });

  it('is refused while some controller still reports errors on the object', () => {
    const error = warning(queue('mail'), 'CleanupFailed', 'the queue is not empty');

    expect(removal([queue('mail'), error]).refused).toMatch(/still reports errors/);
    expect(removal([queue('mail'), { ...error, lastTimestamp: ago(40) }]).refused).toBeNull();
  });

  it('takes one finalizer of several, and guards the one that the approver names', () => {
    const mail = queue('mail', ['orphan', FINALIZER, 'audit.example.com/log']);
    const naming = (name) => removal(mail, { inputs: { 'remove-finalizer': name }, runs: {} });

    expect(removal(mail).plan.writes[0].changes).toMatchObject([{ from: FINALIZER }]);
    expect(naming(' audit.example.com/log ').plan.writes[0].changes).toMatchObject([
      { from: 'audit.example.com/log' },
    ]);
    expect(naming('orphan').refused).toMatch(/meant to be kept/);
    expect(naming('*').refused).toMatch(/no such finalizer/);
  });

  it("takes a Job's finalizer only once the Job is known to be gone", () => {
    const metadata = ownedBy('Job', 'report', 'batch/v1');
    const done = deleted(pod('old/report-x', 'a', { phase: 'Succeeded', metadata }), {
      finalizers: ['batch.kubernetes.io/job-tracking'],
    });

    expect(removal([done, none('Job', 'batch/v1')]).refused).toBeNull();
    expect(
      removal([done, object('batch/v1', 'Job', 'old/report', { spec: { suspend: true } })]).refused,
    ).toMatch(/yet to count/);
    expect(removal([done]).refused).toMatch(/cannot be read/);
  });
});

describe('objects outside a deleted namespace', () => {
  const balancer = (minutes) =>
    deleted(service('shop/edge'), {
      minutes,
      finalizers: ['service.kubernetes.io/load-balancer-cleanup'],
    });

  it('says who should remove the finalizer, and what it last reported', () => {
    const failure = warning(
      balancer(60),
      'SyncLoadBalancerFailed',
      'deletion protection is enabled',
    );

    expect(findingIn([cluster, balancer(60), failure]).why).toMatch(
      /cloud controller manager.*deletion protection/,
    );
    expect(findingsIn([cluster, balancer(12)])).toEqual([]);
  });

  it('follows a foreground deletion to the dependent, and a CRD to its objects', () => {
    const owner = deleted(deployment('old/app', 0), { finalizers: ['foregroundDeletion'] });
    const definition = deleted(
      object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'queues.queues.example.com'),
      {
        finalizers: ['customresourcecleanup.apiextensions.k8s.io'],
      },
    );
    const mail = queue('mail', [FINALIZER], { metadata: ownedBy('Deployment', 'app') });

    expect(findingIn([owner, mail]).chain).toEqual(['Deployment/old/app', 'Queue/old/mail']);
    expect(findingIn([definition, mail]).chain.at(-1)).toBe('Queue/old/mail');
  });
});

it('names the annotation that pauses the controller of a cloud resource', () => {
  const metadata = { annotations: { 'crossplane.io/paused': 'true' } };
  const finding = findingIn([
    cluster,
    queue('mail', ['finalizer.managedresource.crossplane.io'], { metadata }),
  ]);

  expect(finding.why).toContain('annotated crossplane.io/paused');
  expect(finding.steps.map(({ command }) => command)).toContain(
    'kubectl annotate queue.queues.example.com mail -n old crossplane.io/paused-',
  );
});

it.each(['queue-system/controller', 'tools/queue-operator'])('finds the controller %s', (path) => {
  expect(findingIn([cluster, queue('mail'), deployment(path, 0)]).cause).toBe(
    'finalizer-controller-down',
  );
});
