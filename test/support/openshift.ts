import { ago } from './diagnose.ts';
import { condition } from './drains.ts';

export function version(
  conditions,
  { state = 'Partial', minutes = 300, desiredUpdate = { version: '4.17.2' } } = {},
) {
  const running = { state: 'Completed', version: '4.16.9' };
  return {
    apiVersion: 'config.openshift.io/v1',
    kind: 'ClusterVersion',
    metadata: { name: 'version' },
    spec: { desiredUpdate },
    status: {
      conditions,
      desired: { version: '4.17.2' },
      history:
        state === 'Partial'
          ? [{ state, version: '4.17.2', startedTime: ago(minutes) }, running]
          : [running],
    },
  };
}

export const failing = (message, reason = 'ClusterOperatorDegraded', minutes = 120) =>
  version([condition('Failing', 'True', minutes, { reason, message })]);
export const working = (on) =>
  version([
    condition('Progressing', 'True', 300, {
      message: `Working towards 4.17.2: 700 of 900 done (77% complete), waiting on ${on}`,
    }),
  ]);

export const operator = (name, conditions, at = '4.16.9') => ({
  apiVersion: 'config.openshift.io/v1',
  kind: 'ClusterOperator',
  metadata: { name },
  status: { conditions, versions: [{ name: 'operator', version: at }] },
});
export const degraded = (name, message) =>
  operator(name, [condition('Degraded', 'True', 160, { message })]);
export const updating = (name, minutes = 200) =>
  operator(name, [condition('Progressing', 'True', minutes, { message: 'Rolling out' })]);

export const pool = (name, conditions, spec = {}) => ({
  apiVersion: 'machineconfiguration.openshift.io/v1',
  kind: 'MachineConfigPool',
  metadata: {
    name,
    labels:
      name === 'master'
        ? { 'operator.machineconfiguration.openshift.io/required-for-upgrade': '' }
        : {},
  },
  spec,
  status: { conditions, machineCount: 3, updatedMachineCount: 1 },
});
export const UPDATING = [condition('Updating', 'True', 200)];
export const DEGRADED = [...UPDATING, condition('Degraded', 'True', 100)];

export function inPool(name, more = {}) {
  const all = {
    currentConfig: `rendered-${name}-old`,
    desiredConfig: `rendered-${name}-old`,
    state: 'Done',
    ...more,
  };
  return {
    annotations: Object.fromEntries(
      Object.entries(all).map(([key, value]) => [
        `machineconfiguration.openshift.io/${key}`,
        value,
      ]),
    ),
  };
}
export const taking = (name, more) =>
  inPool(name, { desiredConfig: `rendered-${name}-new`, state: 'Working', ...more });
export const DRAINING = { desiredDrain: 'drain-new', lastAppliedDrain: 'uncordon-old' };
export const machineConfigFails = [
  failing('Cluster operator machine-config is degraded'),
  degraded('machine-config', 'timed out'),
];
