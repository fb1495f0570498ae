import { describe, expect, it } from 'vitest';
import { podTemplate } from '../../sandbox/cluster/builders.ts';
import { ago, findingIn, findingsIn, findingsOn, offerIn } from '../support/diagnose.ts';
import { unableToRead } from '../support/hazards.ts';
import {
  crashing,
  pendingDeployment,
  placed,
  replicaSet,
  waiting,
  worker,
  workload,
} from '../support/pods.ts';

const nodeA = worker('a', { labels: { disk: 'ssd' } });

describe('a stalled rollout', () => {
  function rollout({
    old = { replicas: 2, readyReplicas: 2 },
    spec,
    observedGeneration = 1,
    status = crashing(),
    current,
  } = {}) {
    const conditions = [
      {
        type: 'Progressing',
        status: 'False',
        reason: 'ProgressDeadlineExceeded',
        lastTransitionTime: ago(30),
      },
    ];
    const options = { image: 'web:2', container: { env: [{ name: 'KEY', value: 'hunter2' }] } };
    const web = workload(
      'Deployment',
      { replicas: 2, ...spec },
      { observedGeneration, replicas: 3, updatedReplicas: 1, readyReplicas: 2, conditions },
      options,
    );
    const owner = replicaSet(web, 10, { replicas: 1, ...current });
    const before = podTemplate('web', { ...options, image: 'web:1' });
    return [
      nodeA,
      web,
      owner,
      old ? [replicaSet(web, 9), replicaSet(web, 8, old, before)] : [],
      placed('web-r10-a', 'a', { owner, status, labels: { 'pod-template-hash': 'r10' } }),
    ];
  }
  const offer = (options) => offerIn(findingIn(rollout(options)), 'roll-back');

  it.each([
    [crashing({ reason: 'OOMKilled', exitCode: 137 }), /waits for pod web-r10-a\. .*OOMKilled/],
    [{}, /runs but is not Ready/],
    [waiting('ErrImagePull', 'not found'), /cannot pull/],
  ])('is one finding with the new pod that holds it', (status, why) => {
    expect(findingIn(rollout({ status }))).toMatchObject({
      title: 'The rollout of shop/web is stalled',
      why: expect.stringMatching(why),
    });
  });

  it('is silent when paused', () =>
    expect(findingsIn(rollout({ spec: { paused: true } }))).toEqual([]));

  it("goes back to the revision that serves, and keeps the template and the pod's output out of the finding", () => {
    const finding = findingIn(rollout({ status: crashing({ exitCode: 1, message: 'hunter2' }) }));
    expect(offerIn(finding, 'roll-back')).toMatchObject({
      title: 'Roll web back from revision 10 to 8',
      plan: { effect: expect.stringContaining('web:1') },
    });
    expect(JSON.stringify(finding)).not.toContain('hunter2');
  });

  it('does not blame the revision for a dead node', () => {
    const dead = { ...nodeA, status: { conditions: [{ type: 'Ready', status: 'Unknown' }] } };
    const finding = findingIn([dead, rollout().slice(1)]);
    expect(offerIn(finding, 'roll-back').refused).toMatch(/not the new revision/);
  });

  it('says when pods that serve would go, and refuses to stop them all at once', () => {
    const mostlyUp = { old: {}, current: { replicas: 3, readyReplicas: 2 } };
    expect(offer(mostlyUp).plan.effect).toMatch(/replaces 2 Ready pods of revision 10/);
    expect(offer({ ...mostlyUp, spec: { strategy: { type: 'Recreate' } } }).refused).toMatch(
      /stop its 2 Ready pods/,
    );
  });

  it('refuses when the revisions cannot be read', () => {
    const [finding] = findingsOn(unableToRead('ReplicaSet', rollout()));
    expect(offerIn(finding, 'roll-back').refused).toMatch(/earlier revisions are unknown/);
  });

  it('does not go back to what fails too, over a fresh edit, or to nothing', () => {
    expect(offer({ old: { replicas: 2 } }).refused).toMatch(/no Ready pod either/);
    expect(offer({ observedGeneration: 0 }).refused).toMatch(/just been changed/);
    expect(offer({ old: null })).toBeUndefined();
  });

  it.each([
    [1, {}, 60],
    [0, {}, 10],
    [0, { type: 'OnDelete' }, 60],
    [0, { rollingUpdate: { partition: 2 } }, 60],
  ])(
    'makes %d findings of a StatefulSet with strategy %j after %d min',
    (count, updateStrategy, minutes) => {
      const owner = workload(
        'StatefulSet',
        { replicas: 3, updateStrategy },
        { replicas: 3, updatedReplicas: 1 },
      );
      expect(
        findingsIn([nodeA, owner, placed('web-2', 'a', { owner, minutes, status: crashing() })]),
      ).toHaveLength(count);
    },
  );
});

describe('a Deployment past its deadline with no old pod', () => {
  function stalled(options, earlier = options, change = (stuck) => stuck) {
    const [web, , stuck] = pendingDeployment('web', options);
    web.status.conditions = [
      {
        type: 'Progressing',
        status: 'False',
        reason: 'ProgressDeadlineExceeded',
        lastTransitionTime: ago(30),
      },
    ];
    const sets = [replicaSet(web, 1), replicaSet(web, 0, {}, podTemplate('web', earlier))];
    return findingIn([nodeA, web, sets, change(stuck)]);
  }
  const selecting = { spec: { nodeSelector: { gpu: 'yes' } } };
  const mounting = {
    spec: { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] },
    said: 'persistentvolumeclaim "data" not found',
  };
  const unpulled = (stuck) => ({
    ...stuck,
    spec: { ...stuck.spec, nodeName: 'a' },
    status: waiting('ErrImagePull', 'not found'),
  });

  it('is told as its Pending pod', () =>
    expect(stalled(selecting)).toMatchObject({
      title: 'A pod of shop/web is stuck in Pending',
      why: expect.stringMatching(/^The node selector of web/),
      stuck: expect.arrayContaining(['Deployment/shop/web']),
    }));

  it.each([
    ['label', selecting, undefined],
    ['claim', mounting, undefined],
    ['image', { image: 'web:2' }, unpulled],
  ])('goes back only to a revision that does not need the same %s', (_, options, change) => {
    const refusal = (earlier) => offerIn(stalled(options, earlier, change), 'roll-back').refused;
    expect(refusal(options)).toMatch(/just as stuck/);
    expect(refusal({})).toBeNull();
  });
});
