import { cpSync, existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { botEnvironment } from '../../sandbox/bot.ts';
import { startCluster } from '../../sandbox/cluster/index.ts';
import { openshiftUpgrade } from '../../sandbox/incidents/openshift-upgrade.ts';
import { programPath } from '../../sandbox/programs/index.ts';
import { freePort } from '../../sandbox/programs/ports.ts';
import { startLocalSlack } from '../../sandbox/slack/index.ts';
import { output, run } from '../support/command.ts';
import { followDockerfile } from '../support/dockerfile.ts';
import { redisWith, workspaceForTest } from '../support/redis-setups.ts';

/** npm installs every dependency, some of them twice. */
const INSTALL_MS = 600_000;
const STUCK = /The upgrade to 4.19.12 is stuck/;
const QUICK = ['--stuck-after', '0s', '--every', '500ms'];
let cluster;

beforeAll(async () => {
  await programPath('docker-compose');
  cluster = await startCluster();
  await cluster.addNode('worker-0');
  await openshiftUpgrade.stage(cluster);
});
afterAll(() => cluster.stop());

async function localSlack() {
  const slack = await startLocalSlack();
  onTestFinished(() => slack.stop());
  return slack;
}

const postsCard = (bot, slack) =>
  bot.waitFor(() => slack.messages().some(({ plainText }) => STUCK.test(plainText)));

it(
  'is packed from a git URL, and installed from that tarball outside the checkout',
  { timeout: INSTALL_MS },
  async () => {
    const workspace = workspaceForTest('install');
    const repository = workspace.path('repository');
    const isKept = (path) => !/^(node_modules|dist|test|\.git|\.sandbox|\.env)$/.test(path);
    cpSync('.', repository, { recursive: true, filter: isKept });
    const author = [
      '-c',
      'user.name=Test',
      '-c',
      'user.email=test@example.com',
      '-c',
      'commit.gpgsign=false',
    ];
    for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'All']]) {
      await output('git', args, { cwd: repository });
    }

    const options = { cwd: workspace.folder, env: { ...process.env, NODE_ENV: undefined } };
    const npm = (...args) => output('npm', [...args, '--prefer-offline', '--no-audit'], options);
    const tarball = (await npm('pack', '--silent', `git+file://${repository}`)).trim();
    await npm('install', '--global', '--prefix', workspace.path('prefix'), `./${tarball}`);

    const slack = await localSlack();
    const { url } = await redisWith(() => ['appendonly yes']);
    const env = botEnvironment(
      { slack, kubeconfig: cluster.botKubeconfig, redisUrl: url },
      workspace.folder,
    );
    env.PATH = `${workspace.path('prefix/bin')}:${env.PATH}`;
    const outside = { cwd: workspace.folder, env };
    const stuck = { code: 1, stdout: expect.stringMatching(STUCK) };
    const diagnose = ['diagnose', '--stuck-after', '0s'];
    expect(await run('unstick', diagnose, outside)).toMatchObject(stuck);
    expect(
      await run(await programPath('kubectl'), ['unstick', ...diagnose], outside),
    ).toMatchObject(stuck);
    expect(await run('unstick', ['doctor'], outside)).toMatchObject({ code: 0 });
    await postsCard(workspace.start('unstick', ['serve', ...QUICK], env), slack);
  },
);

it(
  "runs the compose file's services, with the bot as the Dockerfile lays it out",
  { timeout: INSTALL_MS },
  async () => {
    const workspace = workspaceForTest('compose');
    const slack = await localSlack();
    const compose = async (variables) => {
      const file = workspace.write(
        'env',
        Object.entries(variables)
          .map((pair) => pair.join('='))
          .join('\n'),
      );
      // `config` needs no engine, and is pointed at none.
      const env = { HOME: workspace.folder, DOCKER_HOST: `unix://${workspace.path('none')}` };
      return run(
        await programPath('docker-compose'),
        ['--env-file', file, 'config', '--format', 'json'],
        { env },
      );
    };
    expect((await compose({})).stderr).toMatch(/set it in .env/);
    const resolved = await compose({
      SLACK_BOT_TOKEN: slack.botToken,
      SLACK_APP_TOKEN: slack.appToken,
      UNSTICK_CHANNEL: 'alerts',
      UNSTICK_APPROVERS: slack.groups.onCall,
      UNSTICK_KUBECONFIG: cluster.botKubeconfig,
      REDIS_PASSWORD: 'a+long/text=',
    });
    expect(resolved).toMatchObject({ code: 0, stderr: '' });
    const { bot, redis } = JSON.parse(resolved.stdout).services;

    const [redisPort, botPort] = [String(await freePort()), String(await freePort())];
    const PATH = `${dirname(await programPath('redis-server'))}:${process.env.PATH}`;
    const server = workspace.start(
      redis.command[0],
      [...redis.command.slice(1), '--bind', '127.0.0.1', '--port', redisPort],
      { PATH },
    );
    const [, cli, ...ping] = redis.healthcheck.test;
    await server.waitFor(() =>
      output(cli, ['-p', redisPort, ...ping], { env: { PATH, ...redis.environment } }),
    );

    const image = await followDockerfile(workspace.folder);
    expect(image.USER).toMatch(/^[1-9]\d*:/);
    expect(existsSync(join(image.cwd, 'node_modules/typescript'))).toBe(false);
    const env = {
      ...image.env,
      ...bot.environment,
      PATH: `${image.root}/usr/local/bin:${process.env.PATH}`,
      KUBECONFIG: bot.volumes.find(({ target }) => target === bot.environment.KUBECONFIG).source,
      REDIS_URL: bot.environment.REDIS_URL.replace('redis:6379', `127.0.0.1:${redisPort}`),
      SLACK_API_URL: slack.apiUrl,
      UNSTICK_LISTEN: `127.0.0.1:${botPort}`,
    };
    await postsCard(workspace.start(image.ENTRYPOINT[0], [...image.CMD, ...QUICK], env), slack);
    const [, node, ...check] = bot.healthcheck.test.map((word) =>
      word.replace(image.EXPOSE, botPort),
    );
    expect(await run(node, check, { env })).toMatchObject({ code: 0 });
    expect(await output('unstick', ['doctor'], { env })).toContain('0 failures, 0 warnings');
  },
);
