import { describe, expect, it } from 'vitest';
import { deployment, namespace, node, pod, service } from '../support/deletions.ts';
import { findingIn } from '../support/diagnose.ts';

describe('a webhook that is known only from an error', () => {
  const call = 'Post "https://gate.policy.svc:443/check?timeout=10s": context deadline exceeded';
  const failing = (name, error) =>
    namespace(name, {
      DeletionContentFailure: `Failed to delete all resource types, 1 remaining: ${error}: ${call}`,
    });
  const admission = (name) =>
    failing(name, `failed calling webhook "${name}.example.com": failed to call webhook`);
  const conversion = failing('older', 'conversion webhook for a.example.com/v1, Kind=Queue failed');
  const cluster = [node('a'), pod('shop/web', 'a'), service('shop/web')];

  it('is followed to the pod behind its Service, which is one incident with all that it holds', () => {
    const waiting = { reason: 'ImagePullBackOff' };
    const gate = pod('policy/gate-0', 'a', {
      app: 'gate',
      phase: 'Pending',
      status: { containerStatuses: [{ name: 'main', state: { waiting } }] },
    });
    const finding = findingIn([
      cluster,
      admission('old'),
      conversion,
      service('policy/gate'),
      gate,
    ]);

    expect(finding.cause).toBe('image-pull-failing');
    expect(finding.stuck).toEqual(expect.arrayContaining(['Namespace/old', 'Namespace/older']));
  });

  it('says that its back end is scaled to 0', () => {
    const stopped = [service('policy/gate'), deployment('policy/gate', 0)];

    expect(findingIn([cluster, conversion, stopped]).why).toContain('policy/gate is scaled to 0');
  });

  it('is one incident with the other webhooks of its Service', () => {
    expect(findingIn([admission('old'), admission('older')]).stuck).toHaveLength(2);
  });

  it('keeps to the error when the dump lacks its Service', () => {
    const { why } = findingIn([cluster, pod('policy/other', 'a'), admission('old')]);

    expect(why).toContain('context deadline exceeded');
    expect(why).not.toContain('no longer exists');
  });
});
