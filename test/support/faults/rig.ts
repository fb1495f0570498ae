/**
 * Replicas of the built bot, each behind its own proxies to the API server and to the local Slack, so
 * that a test can act at the moment a request is seen. Rigs can share a cluster: each sees only its
 * own gates, which are ConfigMaps that count as stuck, and that a remedy opens.
 */
import { randomBytes } from 'node:crypto';
import { stringify } from 'yaml';
import { startBot } from '../../../sandbox/bot.ts';
import {
  BARE,
  BOT_USER,
  namespace,
  ref,
  startCluster,
  until,
} from '../../../sandbox/cluster/index.ts';
import { Workspace } from '../../../sandbox/programs/workspace.ts';
import { startLocalSlack } from '../../../sandbox/slack/index.ts';
import { Database } from '../../../src/incidents/redis/database.ts';
import { storesIn } from '../../../src/incidents/stores.ts';
import { Placements } from '../../../src/slack/delivery/placements.ts';
import { kubeconfigVia, Rules, startProxy } from './proxy.ts';
import { startSingle, withRedis } from './stores.ts';

export const WAIT_MS = 100_000;

export async function startGateCluster() {
  const cluster = await startCluster(BARE);
  await cluster.client.apply(namespace('gates'));
  await cluster.grantBot({ alsoRead: ['configmaps'], alsoPatch: ['configmaps'] });
  return cluster;
}

function playbookFor(id, temporary) {
  return stringify({
    id: `gate-${id}`,
    title: 'Gate {{ object.metadata.name }} is jammed',
    detect: {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      when: `object.metadata.?labels[?'jammed'].orValue('') == '${id}'`,
    },
    why: 'Nothing gets through.',
    steps: [{ text: 'Look at it', command: 'kubectl get configmap {{ object.metadata.name }}' }],
    remedies: [
      {
        id: `open-${id}`,
        title: 'Open the gate',
        risk: 'low',
        effect: 'Things get through.',
        patch: { data: { mode: 'open' } },
        temporary,
      },
    ],
  });
}

export async function startRig(cluster, options = {}) {
  const { temporary, roles = ['slack,checks,remedies', 'slack,checks,remedies'] } = options;
  const id = `r${randomBytes(3).toString('hex')}`;
  const workspace = new Workspace('rig');
  const [slack, redis] = await Promise.all([
    startLocalSlack({ rateLimits: false, ackTimeoutMs: 10_000, triggerLifetimeMs: 30_000 }),
    (options.startStore ?? startSingle)(),
  ]);
  const playbook = workspace.write('gate.yaml', playbookFor(id, temporary));
  const rules = new Rules();
  const replicas = [];
  const logs = [];

  /** `contexts` are further names for the same API server, each with a proxy of its own. */
  async function addReplica(own) {
    const replica = {};
    const proxyFor = (context) =>
      startProxy(cluster.server, { ca: cluster.ca, rules, tag: { replica, context } });
    const contexts = ['test', ...(options.contexts ?? [])];
    const proxies = await Promise.all(contexts.map(proxyFor));
    const web = await startProxy(new URL(slack.apiUrl).origin, { rules, tag: { replica } });
    const urls = Object.fromEntries(contexts.map((name, at) => [name, proxies[at].url]));
    const launch = async () => {
      replica.bot = await startBot({
        slack,
        kubeconfig: workspace.write(
          `${new URL(web.url).port}.json`,
          kubeconfigVia(urls, cluster.tokenFor(BOT_USER)),
        ),
        redisUrl: redis.url,
        config: {
          every: '1s',
          stuckAfter: '0s',
          storm: 1000,
          redis: { prefix: id, ...redis.config },
          remedies: { hourlyCap: 1000 },
          ...options.config,
        },
        args: ['--playbooks', playbook, '--roles', own],
        env: { UNSTICK_CLUSTER: 'test', SLACK_API_URL: `${web.url}/api/` },
      });
      logs.push(replica.bot.log);
    };
    Object.assign(replica, {
      api: proxies[0],
      proxies: [...proxies, web],
      start: launch,
      kill: () => replica.bot.stop('SIGKILL'),
      pause: () => void process.kill(replica.bot.pid, 'SIGSTOP'),
      resume: () => void process.kill(replica.bot.pid, 'SIGCONT'),
    });
    replicas.push(replica);
    await launch();
    return replica;
  }

  const rig = {
    id,
    cluster,
    slack,
    redis,
    rules,
    replicas,
    addReplica,
    gate: (name) => gateIn(rig, `${name}-${id}`),
    requests: () => replicas.flatMap(({ api }) => api.requests),
    log: () => logs.map((log) => log()).join('\n'),
    /** The bot's own stores, to read them or to make time pass. */
    stores: (work) =>
      withRedis(redis.url, (client) => work(storesIn(new Database(client, `{${id}}`)))),
    /** Makes it seem long ago that the cards were last edited. */
    ageCards: () =>
      until(() =>
        rig.stores(async ({ database, incidents }) => {
          const placements = new Placements(database);
          for (const incident of await incidents.open(['test'])) {
            const [placement] = await placements.of([incident.id]);
            if (placement)
              await placements.save(incident.id, Object.assign(placement, { shownAt: 0 }));
            // Otherwise a pass that is just ending would count the card as delivered.
            await incidents.update(incident.id, (aged) => void (aged.sightedAt = 0));
          }
          return true;
        }),
      ),
    /** Waits until several further checks have been stored. */
    async checks(count = 3, name = 'test') {
      for (let done = 0; done < count; done++) {
        const since = Date.now();
        await until(() =>
          rig.stores(async ({ statuses }) => (await statuses.of([name]))[0].checkedAt > since),
        );
      }
    },
    async stop() {
      await Promise.all(replicas.map((replica) => replica.bot && replica.kill()));
      for (const proxy of replicas.flatMap(({ proxies }) => proxies)) proxy.stop();
      await Promise.all([slack.stop(), redis.stop(), workspace.close()]);
    },
  };
  await Promise.all(roles.map(addReplica));
  return rig;
}

function gateIn({ id, cluster, slack }, name) {
  const { client } = cluster;
  const object = ref('v1', 'ConfigMap', `gates/${name}`);
  const isCard = ({ plainText, metadata }) =>
    plainText.includes(`Gate ${name} is`) && /^(card|lost):/.test(metadata.event_payload.key);
  const cards = () => [
    ...slack.messages().filter(isCard),
    ...slack
      .messages()
      .filter(({ text }) => text.includes('at once'))
      .flatMap((digest) => slack.thread(digest).filter(isCard)),
  ];
  const says = (wanted) =>
    slack.waitFor(() => cards().find(({ plainText }) => wanted.test(plainText)), WAIT_MS);
  return {
    name,
    object,
    cards,
    says,
    jam: () =>
      client.create({
        ...object,
        metadata: { ...object.metadata, labels: { jammed: id } },
        data: { mode: 'shut' },
      }),
    clear: () => client.patch(object, { metadata: { labels: { jammed: null } } }),
    set: (mode) => client.patch(object, { data: { mode } }),
    mode: async () => (await client.get(object)).data.mode,
    note: async () => (await client.get(object)).metadata.annotations?.['unstick.io/restore'],
    inThread: (wanted) =>
      slack.waitFor(
        () =>
          cards()
            .flatMap((card) => slack.thread(card))
            .find(({ plainText }) => wanted.test(plainText)),
        WAIT_MS,
      ),
    /** Clicks, and waits until the approval is on the card. */
    async approve() {
      await slack.click(slack.users.onCall, await says(/Dry run passed/), 'Approve');
      await says(/Approved by|Refused/);
    },
    /** By the API server's audit log: the mode that each write which went through set, or `note`. */
    writes: async (log) =>
      (log ?? (await cluster.audit.writes(BOT_USER)))
        .filter((write) => write.name === name && write.code < 300)
        .map(({ body }) => body.find(({ path }) => path === '/data/mode')?.value ?? 'note'),
  };
}
