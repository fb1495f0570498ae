import { describe, expect, it } from 'vitest';
import { follow } from '../../src/diagnosis/chain.ts';
import { kindOf } from '../../src/cluster/snapshot.ts';
import { narrate } from '../../src/playbooks/narrate.ts';
import { whyKept } from '../../src/remedies/deletions/finalizer-guards.ts';
import {
  apiService,
  condition,
  deleted,
  deployment,
  namespace,
  node,
  none,
  object,
  ownedBy,
  pod,
  service,
  terminating,
  warning,
} from '../support/deletions.ts';
import { findingIn, findingsIn, library, offerIn, snapshotOf } from '../support/diagnose.ts';

const cluster = [node('a'), node('b'), service('default/kubernetes'), pod('shop/web', 'a')];
const discovery = {
  DeletionDiscoveryFailure:
    'Discovery failed for some groups, 1 failing: unable to retrieve the complete list of server APIs: scale.example.com/v1: the server is currently unable to handle the request',
};
const remaining = (resource, finalizer) => ({
  ContentRemaining: `Some resources are remaining: ${resource} has 2 resource instances`,
  FinalizersRemaining: `Some content in the namespace has finalizers remaining: ${finalizer} in 2 resource instances`,
});
const FINALIZER = 'queues.example.com/drain';
const queue = (name, finalizers = [FINALIZER], more = {}) =>
  deleted(object('queues.example.com/v1', 'Queue', `old/${name}`, more), { finalizers });
const old = namespace('old', remaining('queues.queues.example.com', FINALIZER));

describe('a dead APIService', () => {
  const api = (options) => apiService('v1.scale.example.com', 'scaler/adapter', options);
  const removal = (...objects) =>
    offerIn(findingIn([cluster, namespace('old', discovery), objects]), 'remove-api-service');

  it('is one incident for every namespace that it holds', () => {
    const fine = apiService('v1.fine.example.com', 'a/b', { reason: 'Passed' });
    const finding = findingIn([
      cluster,
      namespace('old', discovery),
      namespace('older', discovery),
      fine,
      api(),
    ]);

    expect(finding.title).toBe('2 namespaces are stuck Terminating');
    expect(finding.why).toContain(
      'v1.scale.example.com is unavailable: its Service scaler/adapter no longer exists',
    );
    expect(offerIn(finding, 'remove-api-service').diff).toEqual([
      'delete APIService/v1.scale.example.com',
    ]);
  });

  it('is no incident until a namespace has waited on it', () => {
    expect(findingsIn([cluster, api(), namespace('old', discovery, { minutes: 2 })])).toEqual([]);
  });

  it('is named from the condition when APIServices cannot be seen', () => {
    expect(findingIn([namespace('old', discovery)]).why).toContain('fails: scale.example.com/v1');
  });

  it('is not removed while its Service exists', () => {
    const backend = [service('scaler/adapter'), deployment('scaler/adapter', 0)];

    expect(removal(api({ reason: 'MissingEndpoints' }), backend).refused).toMatch(/still exists/);
  });

  it('is not removed during what may be an upgrade, or when GitOps would put it back', () => {
    const metadata = { labels: { 'argocd.argoproj.io/instance': 'scaler' } };

    expect(removal(api({ minutes: 3 })).refused).toMatch(/upgrade/);
    expect(removal(api({ metadata })).refused).toMatch(/Argo CD/);
  });

  it('is not removed when its back end cannot be seen', () => {
    const finding = findingIn([
      namespace('old', discovery),
      api({ reason: 'FailedDiscoveryCheck' }),
    ]);

    expect(offerIn(finding, 'remove-api-service').refused).toMatch(/cannot be seen/);
  });
});

describe('what remains in a namespace', () => {
  it('is named with its finalizer, which is removed from all alike and from nothing else', () => {
    const finding = findingIn([
      cluster,
      old,
      queue('mail'),
      queue('jobs'),
      deployment('shop/web', 1),
    ]);

    expect(finding.stuck.toSorted()).toEqual(['Namespace/old', 'Queue/old/jobs', 'Queue/old/mail']);
    expect(finding.why).toMatch(
      /still holds 2 objects.*finalizer queues.example.com\/drain.*uninstalled/,
    );
    expect(
      offerIn(finding, 'remove-finalizer').plan.writes.map(({ target }) => target.name),
    ).toEqual(['jobs', 'mail']);
  });

  it('gives commands that name its kind in full', () => {
    const commands = findingIn([cluster, old, queue('mail')]).steps.map(({ command }) => command);

    expect(commands).toContain('kubectl describe queue.queues.example.com mail -n old');
  });

  it("tells a project's controllers apart by their images and the object's group", () => {
    const controllers = [
      ['helm-controller', 1],
      ['queues-controller', 0],
    ].map(([name, replicas]) => {
      const raw = deployment(`gitops/${name}`, replicas);
      raw.spec.template.spec = {
        containers: [{ name: 'main', image: `ghcr.io/fluxcd/${name}:v1` }],
      };
      return raw;
    });
    const finding = findingIn([cluster, old, queue('mail', ['finalizers.fluxcd.io']), controllers]);

    expect(finding.why).toContain('queues-controller in gitops, is scaled to 0');
  });

  it('leads to a controller that is scaled down', () => {
    const finding = findingIn([cluster, old, queue('mail'), deployment('ops/queues-operator', 0)]);

    expect(finding.why).toContain('deployment/queues-operator in ops, is scaled to 0');
  });

  it('quotes a running controller, and leaves its finalizer alone', () => {
    const status = { conditions: [condition('Ready', 'False', { message: 'queue is not empty' })] };
    const finding = findingIn([
      cluster,
      old,
      queue('mail', [FINALIZER], { status }),
      deployment('ops/queues-operator', 1),
    ]);

    expect(finding.why).toContain('Last error: queue is not empty');
    expect(offerIn(finding, 'remove-finalizer').refused).toMatch(/queues-operator, is running/);
  });

  it('joins the incident of the dead node that its pod is on', () => {
    const pods = namespace('old', {
      ContentRemaining: 'Some resources are remaining: pods. has 1 resource instances',
    });
    const finding = findingIn([
      cluster,
      node('c', 'Unknown'),
      pods,
      terminating(pod('old/app', 'c')),
    ]);

    expect(finding.chain).toEqual(['Namespace/old', 'Pod/old/app', 'Node/c']);
  });

  it('is silent while a pod uses its grace period', () => {
    const slow = terminating(pod('old/app', 'a'), { minutes: -60, grace: 7200 });

    expect(findingsIn([cluster, namespace('old'), slow])).toEqual([]);
  });

  it('is told from the conditions when it cannot be read', () => {
    expect(findingIn([old]).why).toContain(
      `queues.queues.example.com, kept by finalizer ${FINALIZER}.`,
    );
  });

  it.each([
    ['webhook-denies', 'admission webhook "keep.example.com" denied the request: backups are kept'],
    [
      'webhook-unanswered',
      'Internal error occurred: failed calling webhook "keep.example.com": x509: expired',
    ],
    [
      'conversion-webhook-down',
      'conversion webhook for a.example.com/v1, Kind=Queue failed: service not found',
    ],
    ['namespace-content-failure', 'etcdserver: request timed out'],
  ])('ends at %s when the deletion itself fails', (cause, error) => {
    const failure = {
      DeletionContentFailure: `Failed to delete all resource types, 1 remaining: ${error}`,
    };
    const finding = findingIn([cluster, namespace('old', failure)]);

    expect(finding.cause).toBe(cause);
    expect(finding.why).toContain(error.split(': ').at(-1));
  });

  it("never offers to clear the namespace's own finalizers", () => {
    const inSpec = namespace('old', {}, { spec: { finalizers: ['openshift.io/origin'] } });
    const inMetadata = namespace(
      'old',
      {},
      { finalizers: ['controller.cattle.io/namespace-auth'] },
    );

    expect(findingIn([inSpec])).toMatchObject({ cause: 'namespace-finalizer-held', remedies: [] });
    expect(findingIn([namespace('old')])).toMatchObject({
      cause: 'namespace-unattended',
      remedies: [],
    });
    expect(offerIn(findingIn([inMetadata]), 'remove-finalizer').refused).toMatch(/never cleared/);
  });
});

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

describe('asking why of any other kind', () => {
  function why(status) {
    const raw = object('certs.example.com/v1', 'Certificate', 'shop/tls', { status });
    const snapshot = snapshotOf([raw]);
    const chain = follow({ object: snapshot.get(kindOf(raw), 'tls', 'shop') }, snapshot);
    const story = chain && narrate(chain, library);
    expect([...snapshot.blindSpots.keys()].join()).not.toContain('fault');
    return story?.why;
  }

  it('quotes the condition that says most', () => {
    const conditions = [
      condition('Ready', 'False'),
      condition('Synced', 'False', { reason: 'Denied', message: 'no issuer' }),
    ];

    expect(why({ conditions })).toBe('Certificate tls reports Synced=False (Denied): no issuer');
    expect(why({ conditions: [condition('Degraded', 'True')] })).toBe(
      'Certificate tls reports Degraded=True.',
    );
    expect(why({ failureMessage: 'quota' })).toBe('Certificate tls reports a failure: quota');
  });

  it('has nothing to say of a healthy one', () => {
    const harmless = ['Degraded', 'Issuing', 'NotReady'].map((type) => condition(type, 'False'));

    expect(why({ conditions: harmless })).toBeUndefined();
    expect(
      why({ conditions: [condition('Ready', 'True'), condition('UpdateAvailable', 'False')] }),
    ).toBeUndefined();
    expect(why(undefined)).toBeUndefined();
  });
});
