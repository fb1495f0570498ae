import { describe, expect, it } from 'vitest';
import {
  apiService,
  condition,
  deployment,
  namespace,
  node,
  pod,
  service,
  terminating,
} from '../support/deletions.ts';
import { findingIn, findingsIn, offerIn } from '../support/diagnose.ts';
import { cluster, FINALIZER, old, queue } from '../support/old-namespace.ts';

const discovery = {
  DeletionDiscoveryFailure:
    'Discovery failed for some groups, 1 failing: unable to retrieve the complete list of server APIs: scale.example.com/v1: the server is currently unable to handle the request',
};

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

describe('a dump that holds little', () => {
  const podsRemain = {
    DeletionContentFailure:
      'Failed to delete all resource types, 1 remaining: unexpected items still remain in namespace: old for gvr: /v1, Resource=pods',
    ContentRemaining: 'Some resources are remaining: pods. has 1 resource instances',
  };

  it('gives pods that cannot be read the time of a long grace period', () => {
    expect(findingsIn([namespace('old', podsRemain)])).toEqual([]);
    expect(findingIn([namespace('old', podsRemain, { minutes: 120 })]).cause).toBe(
      'namespace-pods-unread',
    );
  });

  it('calls no operator uninstalled when only one namespace was searched', () => {
    const objects = [old, queue('mail'), deployment('old/web', 0)];

    expect(findingIn(objects).why).not.toContain('uninstalled');
    expect(findingIn([objects, cluster]).why).toContain('uninstalled');
  });
});
