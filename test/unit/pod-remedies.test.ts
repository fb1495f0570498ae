import { describe, expect, it } from 'vitest';
import { canBeUndone } from '../../src/assessment/offers.ts';
import { Pods } from '../../src/cluster/objects/pod.ts';
import { replacerOf } from '../../src/remedies/pods/recreate-pod.ts';
import { ago, offerOf, snapshotOf } from '../support/diagnose.ts';
import {
  needing,
  ownedBy,
  pending,
  pendingDeployment,
  placed,
  thing,
  waiting,
  worker,
  workload,
} from '../support/pods.ts';

const nodeA = worker('a', { labels: { disk: 'ssd' } });

const offered = (id, objects, input, runs) => offerOf(id, [nodeA, objects], { input, runs });

describe('correcting a selector', () => {
  const typo = { spec: { nodeSelector: { disk: 'sdd' } } };
  const offer = (options, input) =>
    offered('correct-selector', pendingDeployment('web', options), input);

  it('proposes the label that was meant, in a selector or an affinity', () => {
    expect(offer(typo)).toMatchObject({
      input: { value: 'disk=ssd' },
      plan: { effect: expect.stringContaining('will fit a.') },
    });
    expect(offer({ spec: needing({ key: 'dsik', operator: 'In', values: ['ssd'] }) }).title).toBe(
      'Make web select disk=ssd instead of dsik=ssd',
    );
  });

  it("takes the approver's label instead", () => {
    expect(offer(typo, ' kubernetes.io/os = linux ').diff.join('\n')).toMatch(
      /\+ .*kubernetes.io\/os.*linux.*\n- .*disk: "sdd"/,
    );
  });

  it.each([
    [/a person must choose it/, { spec: { nodeSelector: { disk: 'optane' } } }, undefined],
    [/key=value/, typo, 'ssd; reboot'],
    [/still fit no node: a has disk=ssd/, typo, 'disk=nvme'],
    [/still fit no node: a has only 4 cpu/, { ...typo, requests: { cpu: '9' } }, undefined],
    [/admission adds it/, { podOptions: typo }, undefined],
    [
      /already selects on/,
      { spec: { nodeSelector: { disk: 'sdd', 'kubernetes.io/os': 'linux' } } },
      'kubernetes.io/os=linux',
    ],
  ])('refuses: %s', (reason, options, input) =>
    expect(offer(options, input).refused).toMatch(reason),
  );

  const stateful = (updateStrategy) => {
    const owner = workload('StatefulSet', { updateStrategy }, { replicas: 1 }, typo);
    return offered('correct-selector', [owner, pending('web-0', { ...typo, owner })]);
  };

  it("recreates a StatefulSet's pod once the edit is seen, and can still be undone", () => {
    const { plan, risk } = stateful();
    expect(plan.writes).toMatchObject([
      { type: 'patch' },
      { type: 'wait', until: 'observed' },
      { type: 'delete', target: { name: 'web-0' }, unscheduled: true },
    ]);
    expect(canBeUndone(plan, risk)).toBe(true);
  });

  it('does not stop the replicas that serve, as the Recreate strategy would', () => {
    const objects = pendingDeployment('web', typo);
    const [web] = objects;
    web.spec.strategy = { type: 'Recreate' };
    expect(offered('correct-selector', objects).refused).toBeNull();
    web.status.readyReplicas = 2;
    expect(offered('correct-selector', objects).refused).toMatch(/stop its 2 Ready pods/);
  });

  it('refuses a pod that a partition keeps at its old revision', () =>
    expect(stateful({ rollingUpdate: { partition: 1 } }).refused).toMatch(/below the partition/));

  it('refuses where there is no template to edit, or it would not roll out', () => {
    const [web, ...rest] = pendingDeployment('web', typo);
    const refusal = (objects) => offered('correct-selector', objects).refused;
    expect(refusal(pending('web', typo))).toMatch(/no controller/);
    expect(refusal(pending('web', { ...typo, owner: workload('Job') }))).toMatch(
      /comes from Job web/,
    );
    expect(refusal(rest)).toMatch(/cannot be read/);
    expect(refusal([{ ...web, spec: { ...web.spec, paused: true } }, rest])).toMatch(/paused/);
  });
});

describe('setting requests', () => {
  const large = {
    container: { resources: { requests: { memory: '20Gi' }, limits: { cpu: '1' } } },
  };
  const offer = (options, input) =>
    offered('set-requests', pendingDeployment('web', options), input);

  it('proposes what the nearest node has free, and says when not all pods will fit', () => {
    expect(offer({ ...large, replicas: 3 })).toMatchObject({
      input: { value: 'memory=16Gi' },
      plan: { effect: expect.stringContaining('only 1 of the 3') },
    });
  });

  it('proposes no cut to a request that other replicas run with', () => {
    const objects = pendingDeployment('web', { replicas: 2, requests: { memory: '9Gi' } });
    Object.assign(objects[2], {
      spec: { ...objects[2].spec, nodeName: 'a' },
      status: { phase: 'Running' },
    });
    expect(offered('set-requests', objects).refused).toMatch(/Other replicas run/);
    expect(offered('set-requests', objects, 'memory=4Gi').refused).toBeNull();
  });

  it("takes the approver's values instead", () => {
    expect(offer(large, 'memory: 2Gi, cpu=500m').title).toMatch(/memory=2Gi cpu=500m$/);
  });

  it.each([
    [/more than half/, { requests: { memory: '64Gi' } }, undefined],
    [/not the one in the template/, { podOptions: large }, undefined],
    [/like this/, large, 'memory=2GB'],
    [/like this/, large, 'memory=-1Gi'],
    [/like this/, large, 'constructor=1'],
    [/less than 1Mi/, large, 'memory=512m'],
    [/above the container's limit/, large, 'memory=1Gi cpu=2'],
    [/still fit no node/, large, 'memory=17Gi'],
  ])('refuses: %s', (reason, options, input) =>
    expect(offer(options, input).refused).toMatch(reason),
  );
});

describe('recreating a pod', () => {
  const hung = (owner) => placed('web-0', 'a', { owner, status: waiting('ContainerCreating') });
  const outdated = (options, spec) => {
    const owner = workload('StatefulSet', spec, { replicas: 1, updateRevision: 'new' }, options);
    return [
      owner,
      pending('web-0', {
        owner,
        requests: { cpu: '9' },
        labels: { 'controller-revision-hash': 'old' },
      }),
    ];
  };
  const offer = (objects, runs) => offered('recreate-pod', objects, undefined, runs);
  const daemons = workload('DaemonSet');

  it('is offered when the template has been mended, or the start hung', () => {
    expect(offer(outdated()).plan.effect).toMatch(/newer template.*will fit a/);
    expect(offer([daemons, hung(daemons)]).refused).toBeNull();
  });

  it('is not offered when the same pod would come back', () => {
    expect(offer(pendingDeployment('web', { requests: { cpu: '9' } }))).toBeUndefined();
    expect(
      offer(outdated({}, { updateStrategy: { rollingUpdate: { partition: 1 } } })),
    ).toBeUndefined();
  });

  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const mounting = placed('web-0', 'a', {
    owner: daemons,
    spec: { volumes },
    status: waiting('ContainerCreating'),
  });

  it('refuses while the pod is all that keeps a deleted claim', () => {
    const claim = thing('v1', 'PersistentVolumeClaim', 'data', { status: { phase: 'Bound' } });
    expect(offer([daemons, mounting, claim]).refused).toBeNull();
    claim.metadata.deletionTimestamp = ago(1);
    expect(offer([daemons, mounting, claim]).refused).toMatch(/data is being deleted/);
  });

  it('refuses a pod that owns its claim, as after a scale-down with whenScaled: Delete', () => {
    const metadata = { ownerReferences: ownedBy(mounting) };
    const claim = thing('v1', 'PersistentVolumeClaim', 'data', {
      metadata,
      status: { phase: 'Bound' },
    });
    expect(offer([daemons, mounting, claim]).refused).toMatch(/data belongs to the pod/);
  });

  it("takes an ephemeral volume's claim for the scratch space that it is", () => {
    const scratch = {
      ...mounting,
      spec: { ...mounting.spec, volumes: [{ name: 'tmp', ephemeral: {} }] },
    };
    const metadata = { ownerReferences: ownedBy(scratch) };
    const claim = thing('v1', 'PersistentVolumeClaim', 'web-0-tmp', {
      metadata,
      status: { phase: 'Bound' },
    });
    expect(offer([daemons, scratch, claim]).refused).toBeNull();
  });

  it('refuses a Pending pod in which a container runs', () => {
    const [owner] = outdated();
    const status = waiting('ErrImagePull', 'not found');
    const labels = { 'controller-revision-hash': 'old' };
    const half = () => [owner, placed('web-0', 'a', { owner, labels, status })];
    expect(offer(half()).refused).toBeNull();
    status.containerStatuses.push({ name: 'istio-proxy', ready: true, state: { running: {} } });
    expect(offer(half()).refused).toBeNull();
    status.containerStatuses.push({ name: 'database', ready: true, state: { running: {} } });
    expect(offer(half()).refused).toMatch(/Container database is running/);
  });

  it.each([
    ['is being deleted', { deletionTimestamp: ago(1) }],
    ['is another of the same name', { uid: 'later' }],
  ])('refuses when the controller %s', (_, change) => {
    const owner = { ...daemons, metadata: { ...daemons.metadata, ...change } };
    expect(offer([owner, hung(daemons)]).refused).toMatch(/would replace the pod is unknown/);
  });

  it('refuses on a live cluster whose claims cannot be read', () => {
    const snapshot = snapshotOf([daemons, mounting]);
    Object.defineProperty(snapshot, 'origin', { value: 'live' });
    const pod = snapshot.get(Pods, 'web-0', 'shop');
    expect(replacerOf(pod, snapshot).refused).toMatch(/Claims cannot be read/);
  });

  it.each([
    [/no controller/, [hung()], 0],
    [/would replace the pod is unknown/, [hung(daemons)], 0],
    [/backoffLimit/, [workload('Job', {}, { active: 1 }), hung(workload('Job'))], 0],
    [/was tried/, [daemons, hung(daemons)], 1],
    [/still fit no node/, outdated({ requests: { cpu: '8' } }), 0],
  ])('refuses: %s', (reason, objects, runs) =>
    expect(offer(objects, runs).refused).toMatch(reason),
  );
});
