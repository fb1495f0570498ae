import {
  deployment,
  forEach,
  isTrue,
  namespace,
  ref,
  smallCrd,
  until,
  type Simulator,
} from '../cluster/index.ts';
import type { StagedIncident } from './incident.ts';

const API_VERSION = 'backup.example.com/v1';
const FINALIZER = 'backup.example.com/cleanup';
const PREVIEW = namespace('preview-17');
const OPERATOR = 'backup-operator';
const POOL = 'backup';

/** A namespace waits for a finalizer whose operator was scaled to zero. */
export const orphanedFinalizer: StagedIncident = {
  name: 'orphaned-finalizer',
  async stage(cluster) {
    const { client } = cluster;
    const plan = ref(API_VERSION, 'BackupPlan', 'preview-17/nightly');
    await cluster.installCrds([smallCrd('backup.example.com', 'BackupPlan')]);
    const plans = ['backupplans.backup.example.com'];
    await cluster.grantBot({ alsoRead: plans, alsoPatch: plans });
    await cluster.addNode('backup-node', { pool: POOL });
    await client.apply(
      namespace('backup-system'),
      deployment(`backup-system/${OPERATOR}`, { replicas: 0, pool: POOL }),
      PREVIEW,
      { ...plan, metadata: { ...plan.metadata, finalizers: [FINALIZER] } },
    );
    cluster.simulate(backupOperator);

    await client.delete(PREVIEW);
    await until(async () => isTrue(await client.get(PREVIEW), 'NamespaceFinalizersRemaining'), {
      what: 'the namespace controller to meet the finalizer',
    });
  },
};

/** Does its clean-up only while it has a pod, so scaling it up is a fix too. */
const backupOperator: Simulator = {
  name: 'backup operator',
  watch: { Deployment: 'apps/v1', BackupPlan: API_VERSION },
  reconcile(seen, client) {
    const isRunning = seen('Deployment').some(
      ({ metadata, status }) => metadata.name === OPERATOR && status?.readyReplicas,
    );
    const due = seen('BackupPlan').filter(
      ({ metadata }) => isRunning && metadata.deletionTimestamp,
    );
    return forEach(due, (plan) => client.patch(plan, { metadata: { finalizers: null } }));
  },
};
