import { describe, expect, it } from 'vitest';
import { ago, findingIn, findingsIn } from '../support/diagnose.ts';
import { event, thing, replicaSet, worker, workload } from '../support/pods.ts';

const nodeA = worker('a', { labels: { disk: 'ssd' } });
const expectCause = (objects, cause, why) =>
  expect(findingIn([nodeA, objects])).toMatchObject({ cause, why: expect.stringMatching(why) });

describe('pods that are never created', () => {
  const refused = (message) =>
    workload(
      'Deployment',
      {},
      {
        conditions: [
          {
            type: 'ReplicaFailure',
            status: 'True',
            reason: 'FailedCreate',
            message: `pods "web-1" is forbidden: ${message}`,
            lastTransitionTime: ago(30),
          },
        ],
      },
    );

  it('are found by their ReplicaSet in a dump that lacks its Deployment', () => {
    const owner = refused('violates PodSecurity "restricted:latest": runAsNonRoot != true');
    const set = replicaSet(owner, 1, { replicas: 0, conditions: owner.status.conditions });
    set.spec.replicas = 1;
    expect(findingIn([nodeA, set]).cause).toBe('pod-security-refuses');
    expect(findingIn([nodeA, set, owner]).stuck).toEqual(['Deployment/shop/web']);
  });

  const statefulSet = workload(
    'StatefulSet',
    { replicas: 1 },
    { replicas: 0 },
    { requests: { cpu: '2' } },
  );
  const quota = thing('v1', 'ResourceQuota', 'team', {
    status: { hard: { 'requests.cpu': '4' }, used: { 'requests.cpu': '3' } },
  });

  it.each([
    [
      'quota-exceeded',
      /limits.memory has 7Gi of 8Gi in use and a pod needs 2Gi/,
      refused(
        'exceeded quota: team, requested: limits.memory=2Gi,pods=1, used: limits.memory=7Gi,pods=4, limited: limits.memory=8Gi,pods=4',
      ),
    ],
    ['quota-exceeded', /requests.cpu has 3 of 4/, [statefulSet, quota]],
    [
      'quota-needs-requests',
      /must specify limits.cpu/,
      refused('failed quota: team: must specify limits.cpu for: main'),
    ],
    [
      'limit-range-refuses',
      /maximum cpu usage/,
      refused('maximum cpu usage per Container is 1, but limit is 2'),
    ],
    [
      'pod-security-refuses',
      /restricted:latest.*privileged/,
      refused('violates PodSecurity "restricted:latest": privileged'),
    ],
    [
      'webhook-unanswered',
      /inject.example.com/,
      refused(
        'failed calling webhook "inject.example.com": failed to call webhook: connection refused',
      ),
    ],
    [
      'policy-refuses',
      /no-latest/,
      refused("ValidatingAdmissionPolicy 'no-latest' with binding 'b' denied request: pin the tag"),
    ],
    [
      'pod-dependency-missing',
      /ServiceAccount web/,
      [
        statefulSet,
        event(
          statefulSet,
          'FailedCreate',
          'error looking up service account shop/web: serviceaccount "web" not found',
        ),
      ],
    ],
    [
      'pod-creation-refused',
      /security context constraint/,
      refused('unable to validate against any security context constraint'),
    ],
  ])('are told as %s', (cause, why, objects) => expectCause(objects, cause, why));

  it('name the VerticalPodAutoscaler that sizes them for a LimitRange', () => {
    const vpa = thing('autoscaling.k8s.io/v1', 'VerticalPodAutoscaler', 'sizer', {
      spec: { targetRef: { kind: 'Deployment', name: 'web' } },
    });
    const tooLarge = refused('[maximum memory usage per Pod is 8Gi, but limit is 9Gi]');
    expectCause([tooLarge, vpa], 'limit-range-refuses', /9Gi\. VerticalPodAutoscaler sizer/);
  });

  it('are silent once a pod got through, and for a Job that is suspended or over', () => {
    expect(
      findingsIn([
        statefulSet,
        event(statefulSet, 'FailedCreate', 'no', 9),
        event(statefulSet, 'SuccessfulCreate', 'yes'),
      ]),
    ).toEqual([]);
    const job = (spec, status) => [
      workload('Job', spec, status, { requests: { cpu: '2' } }),
      quota,
    ];
    expect(findingsIn(job({}, {}))).toHaveLength(1);
    expect(findingsIn(job({ suspend: true }, {}))).toEqual([]);
    expect(findingsIn(job({}, { conditions: [{ type: 'Complete', status: 'True' }] }))).toEqual([]);
  });
});
