import {
  conditionOf,
  isTrue,
  namespace,
  podTemplate,
  ref,
  smallCrd,
  timestamp,
  until,
  withConditions,
  type Fields,
  type KubeObject,
  type Simulator,
} from '../cluster/index.ts';
import type { StagedIncident } from './incident.ts';

const NAMESPACE = 'openshift-machine-config-operator';
const CLEANUP = 'machine-config-nodes-crd-cleanup';
const MASTER = 'node-role.kubernetes.io/master';
const TARGET = '4.19.12';
const MINUTES_A_DAY = 24 * 60;

const CLUSTER_VERSION = ref('config.openshift.io/v1', 'ClusterVersion', 'version');
const CRON_JOB = ref('batch/v1', 'CronJob', `${NAMESPACE}/${CLEANUP}`);

/** An upgrade to 4.19 waits for a pod that selects a label which older clusters' masters lack. */
export const openshiftUpgrade: StagedIncident = {
  name: 'openshift-upgrade',
  async stage(cluster) {
    const { client } = cluster;
    await cluster.installCrds([
      smallCrd('config.openshift.io', 'ClusterVersion', ['v1'], 'Cluster'),
    ]);
    for (const name of ['master-0', 'master-1', 'master-2']) {
      await cluster.addNode(name, {
        labels: { [MASTER]: '' },
        taints: [{ key: MASTER, effect: 'NoSchedule' }],
        kubeletVersion: 'v1.31.11',
      });
    }
    await client.apply(namespace(NAMESPACE), cleanupCronJob(), failingClusterVersion());
    cluster.simulate(clusterVersionOperator);

    await until(
      async () => {
        const pods = await client.list('v1', 'Pod', { namespace: NAMESPACE });
        return pods.some((pod) => conditionOf(pod, 'PodScheduled')?.reason === 'Unschedulable');
      },
      { what: 'the scheduler to turn the cleanup pod down' },
    );
  },
};

/** Also does the cleanup script's last step, which is to suspend its own CronJob. */
const clusterVersionOperator: Simulator = {
  name: 'cluster-version operator',
  watch: { Job: 'batch/v1', ClusterVersion: CLUSTER_VERSION.apiVersion },
  async reconcile(seen, client) {
    const [version] = seen('ClusterVersion');
    const cleanedUp = seen('Job').some(
      (job) => job.metadata.namespace === NAMESPACE && isTrue(job, 'Complete'),
    );
    if (!version || !isTrue(version, 'Failing') || !cleanedUp) return;

    await client.patch(CRON_JOB, { spec: { suspend: true } });
    const [current, ...earlier] = version.status.history;
    await client.patchStatus(version, {
      history: [{ ...current, state: 'Completed', completionTime: timestamp() }, ...earlier],
      conditions: withConditions(
        version,
        { type: 'Available', status: 'True', message: `Done applying ${TARGET}` },
        { type: 'Failing', status: 'False' },
        { type: 'Progressing', status: 'False', message: `Cluster version is ${TARGET}` },
      ),
    });
  },
};

function cleanupCronJob(): KubeObject {
  const briefly = { operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 120 };
  const template = podTemplate(CLEANUP, {
    requests: { cpu: '10m', memory: '50Mi' },
    spec: {
      restartPolicy: 'OnFailure',
      nodeSelector: { 'node-role.kubernetes.io/control-plane': '' },
      tolerations: [
        { key: MASTER, operator: 'Exists', effect: 'NoSchedule' },
        { key: 'node.kubernetes.io/unreachable', ...briefly },
        { key: 'node.kubernetes.io/not-ready', ...briefly },
      ],
    },
  });
  return {
    ...CRON_JOB,
    metadata: { ...CRON_JOB.metadata, annotations: { 'release.openshift.io/create-only': 'true' } },
    spec: {
      schedule: '* * * * *',
      concurrencyPolicy: 'Forbid',
      jobTemplate: { spec: { template } },
    },
    // With a run overdue, the real controller starts a Job now instead of at the next minute.
    status: { lastScheduleTime: timestamp(2) },
  };
}

function failingClusterVersion(): KubeObject {
  const started = timestamp(200);
  const failure = { status: 'True', reason: 'UpdatePayloadResourceInvalid' };
  return {
    ...CLUSTER_VERSION,
    spec: {
      channel: 'stable-4.19',
      clusterID: '7f1c2b9e-4d35-4a6b-9c08-5e2a61d3f470',
      desiredUpdate: { version: TARGET },
    },
    status: {
      observedGeneration: 1,
      versionHash: 'sandbox',
      availableUpdates: [],
      desired: release(TARGET),
      history: [
        { ...release(TARGET), state: 'Partial', startedTime: started, verified: true },
        completedUpdate('4.18.24', 40),
        completedUpdate('4.11.20', 1000),
      ],
      conditions: [
        {
          type: 'ReleaseAccepted',
          status: 'True',
          reason: 'PayloadLoaded',
          lastTransitionTime: started,
        },
        {
          type: 'Available',
          status: 'True',
          message: 'Done applying 4.18.24',
          lastTransitionTime: timestamp(1000 * MINUTES_A_DAY),
        },
        {
          type: 'Failing',
          ...failure,
          message:
            'Could not update customresourcedefinition "machineconfignodes.machineconfiguration.openshift.io" (785 of 924): the object is invalid, possibly due to local cluster configuration',
          lastTransitionTime: timestamp(180),
        },
        {
          type: 'Progressing',
          ...failure,
          message: `Unable to apply ${TARGET}: some cluster configuration is invalid`,
          lastTransitionTime: started,
        },
      ],
    },
  };
}

function release(version: string): Fields {
  return { version, image: `registry.example.com/ocp-release:${version}` };
}

function completedUpdate(version: string, daysAgo: number): Fields {
  const minutesAgo = daysAgo * MINUTES_A_DAY;
  return {
    ...release(version),
    state: 'Completed',
    startedTime: timestamp(minutesAgo + 90),
    completionTime: timestamp(minutesAgo),
    verified: true,
  };
}
