import { describe, expect, it } from 'vitest';
import { ago, findingIn, findingsIn } from '../support/diagnose.ts';
import { crashing, event, placed, thing, waiting, worker } from '../support/pods.ts';

const nodeA = worker('a', { labels: { disk: 'ssd' } });
const expectCause = (objects, cause, why) =>
  expect(findingIn([nodeA, objects])).toMatchObject({ cause, why: expect.stringMatching(why) });

describe('a scheduled pod that does not start', () => {
  const image = 'ghcr.io/shop/web:2';
  const stuck = (reason, message, options) =>
    placed('web', 'a', { image, status: waiting(reason, message), ...options });
  const backingOff = stuck('ImagePullBackOff', `Back-off pulling image "${image}"`);
  const pull = (error) => [
    backingOff,
    event(
      backingOff,
      'Failed',
      `Failed to pull image "${image}": rpc error: code = Unknown desc = ${error}`,
    ),
  ];
  const creating = stuck('ContainerCreating');
  const initialising = (status, minutes) =>
    placed('web', 'a', {
      minutes,
      spec: { initContainers: [{ name: 'main' }] },
      status: { phase: 'Pending', initContainerStatuses: status },
    });

  it.each([
    ['image-not-found', /ghcr.io\/shop\/web:2/, pull('manifest unknown')],
    ['image-pull-denied', /ghcr.io refuses/, pull('failed to authorize: 401 Unauthorized')],
    ['registry-rate-limit', /rate limit of ghcr.io/, pull('429 Too Many Requests')],
    ['registry-unreachable', /no such host/, pull('dial tcp: lookup ghcr.io: no such host')],
    ['image-pull-failing', /\(ImagePullBackOff\)\.$/, backingOff],
    [
      'config-missing',
      /Secret db, which does not exist/,
      stuck('CreateContainerConfigError', 'secret "db" not found'),
    ],
    [
      'config-missing',
      /ConfigMap app, which has no key URL/,
      stuck('CreateContainerConfigError', "couldn't find key URL in ConfigMap shop/app"),
    ],
    [
      'config-missing',
      /ConfigMap app/,
      [
        creating,
        event(creating, 'FailedMount', 'Unable to attach or mount volumes: timed out'),
        event(
          creating,
          'FailedMount',
          'MountVolume.SetUp failed for volume "v" : configmap "app" not found',
          2,
        ),
      ],
    ],
    [
      'config-missing',
      /ConfigMap app/,
      [
        stuck('ContainerCreating', '', {
          spec: { volumes: [{ name: 'v', configMap: { name: 'app' } }] },
        }),
        thing('v1', 'ConfigMap', 'other'),
      ],
    ],
    [
      'container-not-created',
      /runAsNonRoot/,
      stuck('CreateContainerConfigError', 'container has runAsNonRoot and image will run as root'),
    ],
    [
      'mount-failing',
      /volume nfs.*access denied/,
      [
        creating,
        event(
          creating,
          'FailedMount',
          'MountVolume.SetUp failed for volume "nfs" : access denied by server',
        ),
      ],
    ],
    [
      'multi-attach-reported',
      /pv-1.*for web-old/,
      [
        creating,
        event(
          creating,
          'FailedAttachVolume',
          'Multi-Attach error for volume "pv-1" Volume is already used by pod(s) web-old',
        ),
      ],
    ],
    [
      'no-pod-address',
      /no IP address/,
      [
        creating,
        event(
          creating,
          'FailedCreatePodSandBox',
          'add cmd: failed to assign an IP address to container',
        ),
      ],
    ],
    [
      'container-crashing',
      /Init container main.*exit code 1/,
      initialising(crashing().containerStatuses),
    ],
    [
      'init-container-running',
      /has not finished/,
      initialising([{ name: 'main', state: { running: {} } }], 90),
    ],
    ['pod-starting', /has not started/, creating],
  ])('is told as %s', (cause, why, objects) => expectCause(objects, cause, why));

  it('is silent about a large image or a long migration', () => {
    const pulling = stuck('ContainerCreating', '', { minutes: 20 });
    expect(findingsIn([nodeA, pulling, event(pulling, 'Pulling', 'Pulling image')])).toEqual([]);
    expect(
      findingsIn([nodeA, initialising([{ name: 'main', state: { running: {} } }], 40)]),
    ).toEqual([]);
  });

  it('gives a restore hours, and a wait for one no more than any other', () => {
    const init = (name, minutes) =>
      placed('web', 'a', {
        minutes,
        spec: { initContainers: [{ name }] },
        status: { phase: 'Pending', initContainerStatuses: [{ name, state: { running: {} } }] },
      });
    expect(findingsIn([nodeA, init('restore-db', 90)])).toEqual([]);
    expectCause(init('restore-db', 400), 'init-container-loading', /restore-db/);
    expectCause(init('wait-for-restore', 90), 'init-container-running', /wait-for-restore/);
  });

  it('keeps a sandbox error while the kubelet reports only its new tries', () => {
    const retry = event(creating, 'SandboxChanged', 'Pod sandbox changed, it will be re-created.');
    const error = event(creating, 'FailedCreatePodSandBox', 'calico: Unauthorized', 50);
    expectCause([creating, retry, error], 'sandbox-failing', /calico: Unauthorized/);
    expectCause([creating, { ...retry, count: 200 }], 'sandbox-failing', /sandbox changed/);
    expectCause([creating, retry], 'pod-starting', /has not started/);
  });

  it('looks past a driver that is busy with the call that fails', () => {
    const failed = (text, minutes) => event(creating, 'FailedMount', `rpc error: ${text}`, minutes);
    const events = [failed('code = Aborted desc = exists', 1), failed('bad superblock', 3)];
    expectCause([creating, events], 'mount-failing', /bad superblock/);
  });

  it('waits out the grace period of the pod that has its volume', () => {
    const said = 'Multi-Attach error for volume "pv-1" Volume is already used by pod(s) old';
    const heldUntil = (minutesAgo) => {
      const old = placed('old', 'b');
      old.metadata.deletionTimestamp = ago(minutesAgo);
      return findingsIn([nodeA, creating, old, event(creating, 'FailedAttachVolume', said)]);
    };
    expect(heldUntil(-10)).toEqual([]);
    expect(heldUntil(30).map(({ cause }) => cause)).toContain('multi-attach-reported');
  });

  it('is silent about an old pod that starts again after a reboot', () => {
    const rebooted = initialising(crashing().containerStatuses, 1);
    rebooted.status.conditions[0].lastTransitionTime = ago(9000);
    expect(findingsIn([nodeA, rebooted])).toEqual([]);
  });

  it('leaves a crash loop that holds nothing up to its team', () => {
    expect(findingsIn([nodeA, placed('web', 'a', { status: crashing() })])).toEqual([]);
  });
});
