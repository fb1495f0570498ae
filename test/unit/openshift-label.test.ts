import { describe, expect, it } from 'vitest';
import { findingsIn, findingsOn, loadCase, offerIn } from '../support/diagnose.ts';
import { unableToRead } from '../support/hazards.ts';
import { needing, placed, workload } from '../support/pods.ts';

const MASTER = 'node-role.kubernetes.io/master';
const CONTROL_PLANE = 'node-role.kubernetes.io/control-plane';

describe('masters without the control-plane label', () => {
  function recorded(change = () => {}) {
    const { objects, now } = loadCase('recorded-openshift-upgrade-label');
    const masters = objects.filter(
      ({ kind, metadata }) => kind === 'Node' && MASTER in metadata.labels,
    );
    change(masters, objects);
    return findingsIn(objects, { now });
  }
  const causesOf = (findings) => findings.map(({ cause }) => cause);

  it('labels the masters and no worker, and predicts where the pod fits', () => {
    const [finding, ...others] = recorded(([first]) => (first.spec.unschedulable = true));
    const { plan } = offerIn(finding, 'label-masters');

    expect(others).toEqual([]);
    expect(finding.why).toContain(CONTROL_PLANE);
    expect(plan.writes.map(({ target }) => target.name)).toEqual([
      'master-0',
      'master-1',
      'master-2',
    ]);
    expect(plan.effect).toBe('The pod will then fit master-1 and master-2.');
  });

  it.each([
    [
      'is NotReady',
      (master) =>
        master.spec.taints.push({ key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' }),
    ],
    [
      'untolerated taint infra',
      (master) => master.spec.taints.push({ key: 'infra', effect: 'NoSchedule' }),
    ],
    ['pod limit', (master) => (master.status.allocatable.pods = '0')],
  ])('holds the label back when the pod would still not fit: %s', (reason, spoil) => {
    const [finding] = recorded((masters) => masters.forEach(spoil));

    expect(offerIn(finding, 'label-masters').refused).toContain(reason);
  });

  it('holds the label back when it would drive a DaemonSet off the masters', () => {
    const refusalWith = (...matchExpressions) => {
      const daemons = workload('DaemonSet', {}, {}, { spec: needing(...matchExpressions) });
      const [finding] = recorded((_, objects) =>
        objects.push(daemons, placed('web-x', 'master-1', { owner: daemons })),
      );
      return offerIn(finding, 'label-masters').refused;
    };

    expect(refusalWith({ key: MASTER, operator: 'Exists' })).toBeNull();
    expect(refusalWith({ key: CONTROL_PLANE, operator: 'DoesNotExist' })).toMatch(
      /DaemonSet\/shop\/web.*master-1/,
    );
  });

  it('holds the label back when DaemonSets cannot be read', () => {
    const { objects, now } = loadCase('recorded-openshift-upgrade-label');
    const [finding] = findingsOn(unableToRead('DaemonSet', objects, now));

    expect(offerIn(finding, 'label-masters').refused).toMatch(/DaemonSets cannot be read/);
  });

  it('labels the rest when the one labelled master cannot take the pod', () => {
    const [finding] = recorded(([first]) => {
      first.metadata.labels[CONTROL_PLANE] = '';
      first.spec.unschedulable = true;
    });

    expect(offerIn(finding, 'label-masters').title).toMatch(/to master-1 and master-2$/);
  });

  it('does not blame the label when a master has it', () => {
    const findings = recorded(([first]) => (first.metadata.labels[CONTROL_PLANE] = ''));

    expect(causesOf(findings)).not.toContain('masters-lack-control-plane-label');
  });

  describe('when the pods cannot be read', () => {
    const { objects, now } = loadCase('recorded-openshift-upgrade-label');
    const withoutPods = () => structuredClone(objects.filter(({ kind }) => kind !== 'Pod'));

    it('goes by the masters, and offers no fix that it cannot predict', () => {
      const [finding, ...others] = findingsIn(withoutPods(), { now });

      expect(others).toEqual([]);
      expect(finding).toMatchObject({ cause: 'masters-lack-control-plane-label', remedies: [] });
      expect(finding.why).toContain('most likely');
    });

    it('does not blame the label when a master has it', () => {
      const rest = withoutPods();
      const master = rest.find(
        ({ kind, metadata }) => kind === 'Node' && MASTER in metadata.labels,
      );
      master.metadata.labels[CONTROL_PLANE] = '';

      expect(causesOf(findingsIn(rest, { now }))).toEqual(['upgrade-failing']);
    });
  });

  it('does not blame it when another object is invalid', () => {
    const findings = recorded((_, objects) => {
      const { status } = objects.find(({ kind }) => kind === 'ClusterVersion');
      status.conditions.find(({ type }) => type === 'Failing').message =
        'Could not update role "x"';
    });

    expect(causesOf(findings)).toContain('upgrade-failing');
    expect(causesOf(findings)).not.toContain('masters-lack-control-plane-label');
  });
});
