import { describe, expect, it } from 'vitest';
import { findingIn } from '../support/diagnose.ts';
import { condition } from '../support/drains.ts';
import { version } from '../support/openshift.ts';

describe('a release that was never accepted', () => {
  const rejected = (reason, text, ...more) =>
    version(
      [
        condition('ReleaseAccepted', 'False', 60, {
          reason,
          message: `Failed version="4.17.2" image="registry.example.com/release@sha256:abc"${text}`,
        }),
        ...more,
      ],
      { state: 'Completed' },
    );
  const configMap = (namespace, name, data) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { namespace, name },
    data,
  });

  it('quotes why the request is invalid', () => {
    const invalid = condition('Invalid', 'True', 60, { message: 'not an available update' });

    expect(findingIn([version([invalid], { state: 'Completed' })]).why).toMatch(
      /invalid.*not an available update/,
    );
  });

  it('names the missing acknowledgement, and leaves giving it to a person', () => {
    const finding = findingIn([
      rejected(
        'PreconditionChecks',
        ': Precondition "ClusterVersionUpgradeable" failed because of "AdminAckRequired": APIs are removed',
      ),
      configMap('openshift-config-managed', 'admin-gates', {
        'ack-4.15-old': '',
        'ack-4.16-apis': '',
        'ack-4.16-given': '',
      }),
      configMap('openshift-config', 'admin-acks', { 'ack-4.16-given': 'true' }),
    ]);

    expect(finding.title).toBe('The upgrade to 4.17.2 has not started');
    expect(finding.why).toContain('acknowledges ack-4.16-apis in');
    expect(finding.steps.at(-1).command).toContain(`-p '{"data":{"ack-4.16-apis":"true"}}'`);
    expect(finding.remedies).toEqual([]);
  });

  it.each([
    [
      'admin-ack-missing',
      'PreconditionChecks',
      ': failed because of "AdminAckRequired"',
      'its gate',
    ],
    [
      'release-precondition-failed',
      'PreconditionChecks',
      ': Precondition "EtcdRecentBackup" failed',
      'failed: Precondition "EtcdRecentBackup"',
    ],
    [
      'release-not-retrieved',
      'RetrievePayload',
      ' failure=The update cannot be verified',
      'verified: The update cannot be verified',
    ],
  ])('tells %s', (cause, reason, text, words) => {
    const finding = findingIn([rejected(reason, text)]);

    expect(finding.cause).toBe(cause);
    expect(finding.why).toContain(words);
  });
});
