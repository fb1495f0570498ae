import { describe, expect, it } from 'vitest';
import { ago, findingIn, findingsOn, offerIn } from '../support/diagnose.ts';
import { OPTED_OUT, unableToRead } from '../support/hazards.ts';
import { around, PAUSED, plan, whole } from '../support/machines.ts';

const deleting = (annotations) =>
  whole(plan.machine('w-1', { deletedMinutesAgo: 90, address: '192.0.2.21', annotations }));
const offer = (...objects) => offerIn(findingIn(objects), 'resume');

describe('resume', () => {
  it('takes two people, who confirm what no object shows', () => {
    expect(offer(plan.cluster({ paused: true }), deleting())).toMatchObject({
      risk: 'high',
      plan: { attest: expect.stringContaining('no other management cluster') },
    });
  });

  it('says that a deleted Cluster will lose every Machine', () => {
    const cluster = plan.cluster({ paused: true });
    Object.assign(cluster.metadata, {
      deletionTimestamp: ago(95),
      finalizers: ['cluster.cluster.x-k8s.io'],
    });

    expect(offer(cluster, around.slice(1), deleting()).plan.effect).toMatch(
      /whole cluster is destroyed, with its 2 Machines/,
    );
  });

  it('is refused during clusterctl move', () => {
    const annotations = { ...PAUSED, 'clusterctl.cluster.x-k8s.io/delete-for-move': '' };

    expect(offer(around, deleting(annotations)).refused).toMatch(/clusterctl move/);
  });
});

describe('a fix on a Machine', () => {
  it('is refused when its Cluster opts out', () => {
    const cluster = plan.cluster();
    Object.assign(cluster.metadata, OPTED_OUT);

    expect(offer(cluster, deleting(PAUSED)).refused).toMatch(/Cluster\/fleet\/alpha.* opts out/);
  });

  it('is refused when its Cluster cannot be read', () => {
    const [finding] = findingsOn(unableToRead('Cluster', [around, deleting(PAUSED)]));

    expect(offerIn(finding, 'resume').refused).toMatch(/Clusters cannot be read/);
  });
});
