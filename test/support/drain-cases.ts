/** Small generated clusters that share one control plane, and what a real `kubectl drain` does in them. */
import fc from 'fast-check';
import { spawn } from 'node:child_process';
import {
  deployment,
  isTrue,
  namespace,
  node,
  pod,
  ref,
  until,
} from '../../sandbox/cluster/index.ts';
import { programPath } from '../../sandbox/programs/index.ts';
import { CORDON } from '../../src/diagnosis/scheduling/taints.ts';
import { apart, budget, HOST, spread, ZONE } from './preflight.ts';

const RULES = {
  none: () => ({}),
  'apart by node': (name) => apart(name),
  'apart by zone': (name) => apart(name, ZONE),
  'spread by node': (name) => spread(name),
  'spread by usable node': (name) => spread(name, HOST, { nodeTaintsPolicy: 'Honor' }),
  'spread by zone': (name) => spread(name, ZONE),
  'in zone a': () => ({ nodeSelector: { [ZONE]: 'a' } }),
};

const mostly = (usual, weight, ...others) =>
  fc.oneof({ weight, arbitrary: fc.constant(usual) }, ...others.map((other) => fc.constant(other)));

const workload = fc.record({
  kind: mostly('Deployment', 5, 'StatefulSet', 'Pod'),
  replicas: fc.constantFrom(1, 2, 2, 3, 3),
  cpu: fc.constantFrom('500m', '1', '1', '1500m'),
  rule: mostly('none', 7, ...Object.keys(RULES).slice(1)),
  budget: mostly(
    { maxUnavailable: 1 },
    7,
    null,
    null,
    null,
    { minAvailable: 1 },
    { minAvailable: '50%' },
    { maxUnavailable: '34%' },
    { maxUnavailable: 1, unhealthyPodEvictionPolicy: 'AlwaysAllow' },
  ),
  behaviour: mostly('healthy', 14, 'never-ready'),
  emptyDir: mostly(false, 5, true),
  twoBudgets: mostly(false, 30, true),
});

const drainCase = fc.record({
  others: fc.array(
    fc.record({ cpu: fc.constantFrom('1', '2', '3', '4'), zone: fc.constantFrom('a', 'b') }),
    { minLength: 1, maxLength: 3 },
  ),
  workloads: fc.array(workload, { minLength: 1, maxLength: 3 }),
});

export function drainCases(count, seed) {
  return fc
    .sample(drainCase, { numRuns: count, seed, unbiased: true })
    .map((one, at) => ({ ...one, id: `case${at}`, node: `case${at}-0` }));
}

function objectsOf(
  { id, node: drained },
  { kind, replicas, cpu, rule, behaviour, emptyDir, ...rest },
  name,
) {
  const own = RULES[rule](name);
  // Draws pods to the node that will be drained, so that budgets have several to let go.
  const preference = { matchExpressions: [{ key: HOST, operator: 'In', values: [drained] }] };
  const nodeAffinity = {
    preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }],
  };
  const spec = {
    ...own,
    affinity: { ...own.affinity, nodeAffinity },
    volumes: emptyDir ? [{ name: 'tmp', emptyDir: {} }] : [],
  };
  const options = { pool: id, replicas, requests: { cpu }, behaviour, spec, labels: { app: name } };
  const budgets = (rest.budget ? [name, ...(rest.twoBudgets ? [`${name}-too`] : [])] : []).map(
    (one) => budget(one, { ...rest.budget, selector: { matchLabels: { app: name } } }, id),
  );
  if (kind === 'Pod')
    return [
      ...Array.from({ length: replicas }, (_, at) => pod(`${id}/${name}-${at}`, options)),
      ...budgets,
    ];
  const made = deployment(`${id}/${name}`, options);
  const more = kind === 'StatefulSet' ? { podManagementPolicy: 'Parallel' } : {};
  return [{ ...made, kind, spec: { ...made.spec, ...more } }, ...budgets];
}

const isUnschedulable = ({ status }) =>
  status.conditions?.some(({ reason }) => reason === 'Unschedulable');

/** The case's pods, once the controllers, the scheduler and the kubelets have nothing left to do. */
export function settled({ client }, { id, workloads }) {
  async function check() {
    const pods = await client.list('v1', 'Pod', { namespace: id });
    const of = (app) => pods.filter(({ metadata }) => metadata.labels.app === app);
    const short = workloads.findIndex(
      ({ kind, replicas }, at) => kind !== 'Pod' && of(`app${at}`).length !== replicas,
    );
    if (short >= 0) throw new Error(`app${short} lacks a pod`);
    const moving = pods.find(
      (one) =>
        one.metadata.deletionTimestamp || !(one.status.phase === 'Running' || isUnschedulable(one)),
    );
    if (moving) throw new Error(`${moving.metadata.name} is ${JSON.stringify(moving.status)}`);

    for (const made of await client.list('policy/v1', 'PodDisruptionBudget', { namespace: id })) {
      const { app } = made.spec.selector.matchLabels;
      // A pod's changes reach only one of its budgets, and with several their counts do not matter.
      if (workloads.some(({ twoBudgets }, at) => twoBudgets && app === `app${at}`)) continue;
      const ready = of(app).filter((one) => isTrue(one, 'Ready'));
      if (made.status.conditions?.length > 0 && made.status.currentHealthy === ready.length)
        continue;
      throw new Error(`Budget ${made.metadata.name} is behind: ${JSON.stringify(made.status)}`);
    }
    return {
      pods,
      pending: workloads.map((_, at) => of(`app${at}`).filter(isUnschedulable).length),
    };
  }
  return until(check, { what: `${id} to settle` });
}

export async function stage(cluster, one) {
  const { id, others, workloads } = one;
  const nodes = [{ cpu: '6', zone: 'a' }, ...others].map(({ cpu, zone }, at) =>
    node(`${id}-${at}`, { pool: id, cpu, labels: { [ZONE]: zone } }),
  );
  const account = {
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { name: 'default', namespace: id },
  };
  await cluster.client.apply(namespace(id), account, ...nodes);
  await cluster.client.apply(...workloads.flatMap((each, at) => objectsOf(one, each, `app${at}`)));
  return settled(cluster, one);
}

/** kubectl asks again every five seconds. A drain is stuck once nothing has changed over this many tries. */
const FUTILE_TRIES = 3;

/** Runs the command until it ends, or has been refused again and again while nothing moved. */
export async function drainFinishes(cluster, one, command) {
  // The simulated node controller can be slower to taint a cordoned node than kubectl is to evict.
  const taints = [...(await cluster.client.get(ref('v1', 'Node', one.node))).spec.taints, CORDON];
  await cluster.client.patch(ref('v1', 'Node', one.node), {
    spec: { unschedulable: true, taints },
  });

  const own = [
    `--kubeconfig=${cluster.kubeconfig}`,
    `--cache-dir=${cluster.workspace.path('kubectl')}`,
  ];
  const child = spawn(await programPath('kubectl'), [...own, ...command.split(' ').slice(1)], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let errors = '';
  let exit;
  child.stderr.on('data', (text) => (errors += text));
  child.on('close', (code) => (exit = { code }));

  let read = 0;
  let last = { state: '', at: 0 };
  try {
    await until(async () => {
      if (exit || errors.length === read) return Boolean(exit);
      read = errors.length;
      const { pods } = await settled(cluster, one);
      const state = pods.map(({ metadata, spec }) => `${metadata.uid} ${spec.nodeName}`).join();
      if (state !== last.state) last = { state, at: errors.length };
      const refused = errors.slice(last.at).match(/evicting pods\/"[^"]+"/g) ?? [];
      return refused.filter((line) => line === refused[0]).length >= FUTILE_TRIES;
    });
  } finally {
    child.kill();
  }
  // Any other failure, such as a flag that is missing, is not a stuck drain.
  if (exit?.code && !/more than one PodDisruptionBudget/.test(errors)) throw new Error(errors);
  return exit?.code === 0;
}
