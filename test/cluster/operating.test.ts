import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { until } from '../../sandbox/cluster/index.ts';
import { freePort } from '../../sandbox/programs/ports.ts';
import { kubeconfigWith, probe } from '../support/command.ts';
import { linesOf, LOCK, useInstallation } from '../support/operating.ts';
import { folderWith } from '../support/playbooks.ts';

const { parts, botWithCard, command } = useInstallation();

const metricsOf = async (bot) => (await probe(bot, '/metrics')).body;
const isReady = (bot) => until(async () => (await probe(bot, '/readyz')).status === 200);

describe('a running bot', () => {
  it('tells the truth in probes, metrics and logs, and stops cleanly', async () => {
    const { bot, card, slack, ask } = await botWithCard();
    await card(LOCK);
    expect(await probe(bot, '/healthz')).toEqual({ status: 200, body: 'ok\n' });
    expect(await probe(bot, '/readyz')).toEqual({ status: 200, body: 'ok\n' });
    expect((await probe(bot, '/slack/events')).status).toBe(404);

    await ask('freeze');
    const scrapes = await Promise.all([1, 2, 3, 4].map(() => metricsOf(bot)));
    for (const text of scrapes) {
      expect(text).toContain('unstick_incidents{cluster="test",severity="warning"} 1');
      expect(text).toMatch(/^unstick_check_age_seconds\{cluster="test"\} \d/m);
      expect(text).toMatch(/^unstick_queue_depth\{queue="checks-test"\} \d/m);
      expect(text).toMatch(/^unstick_frozen 1$/m);
    }
    const { groups } = parse(readFileSync('deploy/helm/unstick/alerts.yaml', 'utf8'));
    for (const { expr } of groups[0].rules) {
      expect(expr).toContain('unstick_');
      for (const [name] of expr.matchAll(/unstick_\w+/g))
        expect(scrapes[0]).toContain(`# TYPE ${name} `);
    }

    await parts.redis.restart(async () => {
      await until(() => bot.log().includes('Redis does not answer'));
      expect(await probe(bot, '/readyz')).toEqual({
        status: 503,
        body: 'Redis does not answer.\n',
      });
      expect((await probe(bot, '/healthz')).status).toBe(200);
      const text = await metricsOf(bot);
      expect(text).toMatch(/^unstick_redis_up 0$/m);
      expect(text).not.toMatch(/^unstick_(frozen|incidents|undelivered)/m);
    });
    await until(() => bot.log().includes('Redis is back'));
    await isReady(bot);

    slack.faults.serverError('apps.connections.open', 1000);
    slack.faults.dropSockets();
    await until(async () => (await probe(bot, '/readyz')).body.includes('socket to Slack'));
    expect(await metricsOf(bot)).toMatch(/^unstick_slack_connected 0$/m);
    slack.faults.clear();
    await isReady(bot);

    await bot.stop('SIGTERM');
    const lines = linesOf(bot);
    expect(lines.slice(-2).map(({ msg }) => msg)).toEqual(['Stopping', 'Stopped']);
    for (const line of lines)
      expect(Object.keys(line)).toEqual(expect.arrayContaining(['level', 'time', 'msg']));
    for (const token of [slack.botToken, slack.appToken]) expect(bot.log()).not.toContain(token);
    await until(() => slack.connections() === 0);
  });

  it('says once that a cluster is unreachable, and stays ready for the others', async () => {
    const server = `https://127.0.0.1:${await freePort()}`;
    const clusters = [
      { name: 'dead', kubeconfig: kubeconfigWith(parts.cluster, { server }) },
      { name: 'well' },
    ];
    const { bot, card } = await botWithCard({ config: { clusters } });
    await card(LOCK);
    await card(/Cannot reach the cluster/);
    expect(linesOf(bot).filter(({ level }) => level !== 'info')).toMatchObject([
      { cluster: 'dead', msg: expect.stringContaining(`Cannot reach the cluster at ${server}`) },
    ]);
    expect((await probe(bot, '/readyz')).status).toBe(200);
  });
});

describe('a bot that cannot start', () => {
  const closed = async (scheme) => `${scheme}://127.0.0.1:${await freePort()}`;

  it.for([
    ['no bot token', () => ({ env: { SLACK_BOT_TOKEN: undefined } }), /Set SLACK_BOT_TOKEN/],
    ['no app token', () => ({ env: { SLACK_APP_TOKEN: '' } }), /Set SLACK_APP_TOKEN/],
    [
      'swapped tokens',
      () => ({ env: { SLACK_BOT_TOKEN: parts.slack.appToken } }),
      /goes in SLACK_APP_TOKEN/,
    ],
    [
      'a wrong bot token',
      () => ({ env: { SLACK_BOT_TOKEN: 'xoxb-1' } }),
      /rejected SLACK_BOT_TOKEN/,
    ],
    [
      'a wrong app token',
      () => ({ env: { SLACK_APP_TOKEN: 'xapp-1' } }),
      /rejected SLACK_APP_TOKEN/,
    ],
    [
      'no way to Slack',
      async () => ({ env: { SLACK_API_URL: await closed('http') } }),
      /Cannot reach Slack/,
    ],
    [
      'a channel without it',
      () => ({ env: { UNSTICK_CHANNEL: '#general' } }),
      /not in #general.*invite/,
    ],
    [
      'no way to Redis',
      async () => ({ env: { REDIS_URL: await closed('redis') } }),
      /Cannot reach Redis at 127/,
    ],
    [
      'no Redis at all',
      () => ({ env: { REDIS_URL: undefined, PATH: folderWith({}) } }),
      /install redis-server/,
    ],
    [
      'a missing kubeconfig',
      () => ({ env: { KUBECONFIG: `${folderWith({})}/none` } }),
      /kubeconfig/,
    ],
    [
      'a misspelt setting',
      () => ({ config: 'storm: 3\nchanel: alerts' }),
      /unstick.yaml:2.*channel/,
    ],
    [
      'an unknown log level',
      () => ({ env: { UNSTICK_LOG_LEVEL: 'loud' } }),
      /UNSTICK_LOG_LEVEL has no "loud"/,
    ],
  ])('gives one line for %s', async ([, fault, line]) => {
    const { code, stdout, stderr } = await command(['serve'], await fault());
    expect({ code, lines: (stdout + stderr).trim().split('\n') }).toEqual({
      code: 2,
      lines: [expect.stringMatching(line)],
    });
  });
});
