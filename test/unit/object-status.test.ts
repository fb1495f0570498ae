import { describe, expect, it } from 'vitest';
import { follow } from '../../src/diagnosis/chain.ts';
import { kindOf } from '../../src/cluster/snapshot.ts';
import { narrate } from '../../src/playbooks/narrate.ts';
import { condition, object } from '../support/deletions.ts';
import { library, snapshotOf } from '../support/diagnose.ts';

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
