import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { ref, smallCrd, startCluster, until } from '../../sandbox/cluster/index.ts';
import { openshiftUpgrade } from '../../sandbox/incidents/openshift-upgrade.ts';
import { programPath } from '../../sandbox/programs/index.ts';
import { startLocalSlack } from '../../sandbox/slack/index.ts';
import { PATIENT } from '../support/bot.ts';
import { run, unstick } from '../support/command.ts';
import { folderWith, STALE_LOCK } from '../support/playbooks.ts';
import { runBotPod, runRedisPod } from '../support/pods-by-hand.ts';
import { redisWith } from '../support/redis-setups.ts';
import { rightsIn } from '../support/roles.ts';

const CHART = 'deploy/helm/unstick';
const WAIT_MS = 60_000;
const REQUIRED = {
  image: { repository: 'registry.example.com/unstick' },
  slack: { existingSecret: 'slack' },
  config: { channel: '#alerts', approvers: ['S0ONCALL'], every: '500ms', stuckAfter: '0s' },
};
let cluster;

beforeAll(async () => {
  await programPath('helm');
  cluster = await startCluster();
  await cluster.addNode('worker-0');
  await openshiftUpgrade.stage(cluster);
  await cluster.installCrds(
    ['ServiceMonitor', 'PrometheusRule'].map((kind) => smallCrd('monitoring.coreos.com', kind)),
  );
});
afterAll(() => cluster.stop());

async function helm(args, values) {
  const home = folderWith({ 'values.yaml': { ...REQUIRED, ...values } });
  const env = { HOME: home, KUBECONFIG: cluster.kubeconfig };
  return run(await programPath('helm'), [...args, CHART, '-f', `${home}/values.yaml`], { env });
}

async function install(namespace, values) {
  const installed = await helm(['upgrade', '--install', '-n', namespace, 'unstick'], values);
  expect(installed).toMatchObject({ code: 0, stderr: '' });
}

const objectsIn = ({ stdout }) =>
  parseAllDocuments(stdout).flatMap((document) => document.toJS() ?? []);
const workload = (kind, name) => cluster.client.get(ref('apps/v1', kind, name));

/** A namespace that admits only restricted pods, with Secrets as `kubectl create secret` makes them. */
async function prepare(name, secrets) {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await cluster.client.apply(
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } },
    ...Object.entries(secrets).map(([secret, stringData]) => ({
      ...ref('v1', 'Secret', `${name}/${secret}`),
      stringData,
    })),
  );
}

async function localSlack() {
  const slack = await startLocalSlack(PATIENT);
  onTestFinished(() => slack.stop());
  const card = (wanted) =>
    slack.waitFor(() => slack.messages().find(({ plainText }) => wanted.test(plainText)), WAIT_MS);
  return { slack, card };
}

it('installs a read-only bot with its own Redis and playbooks, in restricted pods', async () => {
  const { slack, card } = await localSlack();
  await prepare('plain', {
    slack: { SLACK_BOT_TOKEN: slack.botToken, SLACK_APP_TOKEN: slack.appToken },
  });
  const values = { playbooks: { 'lock.yaml': STALE_LOCK }, rbac: { alsoRead: ['configmaps'] } };
  await install('plain', values);
  const pods = await until(async () => {
    const found = await cluster.client.list('v1', 'Pod', { namespace: 'plain' });
    return found.length === 3 && found;
  });
  for (const { spec } of pods)
    expect(spec.containers[0].securityContext.readOnlyRootFilesystem).toBe(true);

  const redis = await runRedisPod(cluster, await workload('StatefulSet', 'plain/unstick-redis'));
  // The generated password must survive an upgrade.
  await install('plain', values);
  await cluster.client.apply({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'migration', namespace: 'plain', labels: { lock: 'held' } },
  });
  const services = { 'unstick-redis:6379': redis };
  const bot = await runBotPod(cluster, await workload('Deployment', 'plain/unstick'), {
    slack,
    services,
  });
  await card(/Lock migration was never released/);
  expect((await card(/The upgrade to 4.19.12 is stuck/)).buttons).not.toContain('Approve');
  expect((await bot.doctor()).stdout).toContain('0 failures, 0 warnings');

  await cluster.client.delete(ref('v1', 'Namespace', 'plain'));
});

it('splits the roles, so that only the remedy worker can write, over HTTP and with an outside Redis', async () => {
  const { slack, card } = await localSlack();
  const { url } = await redisWith(() => ['appendonly yes']);
  await prepare('split', {
    slack: { SLACK_BOT_TOKEN: slack.botToken, SLACK_SIGNING_SECRET: slack.signingSecret },
    redis: { REDIS_URL: url },
  });
  await install('split', {
    slack: {
      ...REQUIRED.slack,
      mode: 'http',
      ingress: { enabled: true, host: 'unstick.example.com', tlsSecret: 'tls' },
    },
    remedies: { enabled: true, split: true },
    redis: { existingSecret: 'redis' },
    monitoring: { serviceMonitor: true, prometheusRule: true, labels: { release: 'prometheus' } },
    tolerations: [{ key: 'infra', operator: 'Exists' }],
    podLabels: { team: 'sre' },
    extraEnv: [{ name: 'TZ', value: 'UTC' }],
  });
  const [bot, worker] = await Promise.all(
    ['unstick', 'unstick-remedies'].map(async (name) =>
      runBotPod(cluster, await workload('Deployment', `split/${name}`), { slack }),
    ),
  );
  const ingress = await cluster.client.get(ref('networking.k8s.io/v1', 'Ingress', 'split/unstick'));
  slack.deliverTo(bot.url + ingress.spec.rules[0].http.paths[0].path);

  await slack.click(
    slack.users.onCall,
    await card(/4.19.12 is stuck[^]*Dry run passed/),
    'Approve',
  );
  await card(/Resolved[^]*Fixed/);
  expect(Object.keys(worker.env).join()).not.toMatch(/TOKEN|SECRET/);
  // The doctor warns of an account that can write without having the remedies role.
  for (const { stdout } of await Promise.all([bot.doctor(), worker.doctor()])) {
    expect(stdout).toContain('0 failures, 0 warnings');
  }
  const rules = await cluster.client.get(
    ref('monitoring.coreos.com/v1', 'PrometheusRule', 'split/unstick'),
  );
  expect(rules.metadata.labels.release).toBe('prometheus');
  expect(rules.spec.groups[0].rules[0].alert).toBe('UnstickDown');
});

it.for([
  ['by default', {}, []],
  ['with remedies', { remedies: { enabled: true } }, ['--remedies']],
  [
    'with every option',
    {
      remedies: { enabled: true, allowExec: true, disabled: ['remove-api-service'] },
      rbac: { podLogs: false, alsoRead: ['*.example.com'], alsoPatch: ['widgets.example.com'] },
    },
    '--remedies --exec --no-logs --also-read *.example.com --also-patch widgets.example.com'.split(
      ' ',
    ),
  ],
])('grants what `unstick rbac` prints, %s', async ([, values, flags]) => {
  const config = folderWith({
    'c.yaml': { remedies: { disabled: values.remedies?.disabled ?? [] } },
  });
  const rolesIn = (printed) =>
    objectsIn(printed)
      .filter(({ rules }) => rules)
      .map((role) => [role.kind, role.metadata.namespace, rightsIn(role)]);
  const rendered = rolesIn(await helm(['template'], values));
  expect(rendered.length).toBeGreaterThan(0);
  expect(rendered).toEqual(
    rolesIn(await unstick(['rbac', '--config', `${config}/c.yaml`, ...(flags as string[])])),
  );
});

it('passes lint, leaves user IDs to OpenShift, and says what is wrong with values', async () => {
  expect(await helm(['lint', '--strict'])).toMatchObject({ code: 0 });
  const onOpenShift = await helm(['template', '--api-versions', 'security.openshift.io/v1']);
  expect(onOpenShift.stdout).toContain('runAsNonRoot');
  expect(onOpenShift.stdout).not.toContain('runAsUser');
  const dated = await helm(['template'], { image: { repository: 'r:5000/a', tag: 20270102 } });
  expect(dated.stdout).toContain('"r:5000/a:20270102"');
  for (const [values, fault] of [
    [{ image: { repository: 'a:1' } }, /Move that to image.tag/],
    [{ image: { repository: 'a', tag: 1.1 } }, /image.tag/],
    [{ clusterName: 'prod eu' }, /clusterName/],
    [{ image: {} }, /No image is published/],
    [{ slack: {} }, /Set slack.existingSecret/],
    [{ config: {} }, /Set config.channel/],
    [{ config: { channel: 'a', remedies: {} } }, /Move config.remedies/],
    [{ remedies: { enable: true } }, /enable.*not allowed/],
    [{ remedies: { enabled: true, disabled: ['skip-drian'] } }, /skip-drian.*no remedy/],
  ]) {
    expect((await helm(['template'], values)).stderr).toMatch(fault);
  }
});
