/** The Redis deployments that faults are injected into. */
import { Redis } from 'ioredis';
import { programPath } from '../../../sandbox/programs/index.ts';
import { freePort } from '../../../sandbox/programs/ports.ts';
import { until } from '../../../sandbox/programs/until.ts';
import { Workspace } from '../../../sandbox/programs/workspace.ts';
import { startRedis } from '../../../sandbox/redis.ts';

export async function withRedis(url, work) {
  const redis = new Redis(url, { lazyConnect: true, retryStrategy: null }).on('error', () => {});
  return redis
    .connect()
    .then(() => work(redis))
    .finally(() => redis.disconnect());
}

export async function startSingle() {
  const redis = await startRedis();
  return {
    ...redis,
    async lose() {
      await withRedis(redis.url, (client) => client.flushall());
      await redis.restart();
    },
  };
}

/** A master, a replica and one Sentinel. */
export async function startSentinel() {
  const program = await programPath('redis-server');
  const workspace = new Workspace('sentinel');
  const [first, second, port] = [await freePort(), await freePort(), await freePort()];
  const urlOf = (at) => `redis://127.0.0.1:${at}`;
  const servers = new Map();

  async function launch(at, master) {
    const follows = master ? ['--replicaof', '127.0.0.1', String(master)] : [];
    const args = [
      '--bind',
      '127.0.0.1',
      '--port',
      String(at),
      '--save',
      '',
      '--dbfilename',
      `${at}.rdb`,
    ];
    const server = workspace.start(program, [
      ...args,
      '--repl-diskless-sync-delay',
      '0',
      ...follows,
    ]);
    servers.set(at, server);
    await server.waitFor(() =>
      server.log().includes(master ? 'Finished with success' : 'Ready to accept'),
    );
  }
  await launch(first);
  await launch(second, first);
  const settings = [
    'bind 127.0.0.1',
    `port ${port}`,
    `sentinel monitor main 127.0.0.1 ${first} 1`,
    'sentinel down-after-milliseconds main 2000',
    'sentinel failover-timeout main 5000',
  ];
  workspace.start(program, [workspace.write('sentinel.conf', settings.join('\n')), '--sentinel']);
  const ask = (...words) =>
    withRedis(urlOf(port), (redis) => redis.call('SENTINEL', ...words, 'main'));
  const hasSpare = async () =>
    (await ask('replicas')).some((fields) =>
      /flags,slave,.*master-link-status,ok/.test(fields.join()),
    );
  await until(hasSpare);

  let master = first;
  return {
    get url() {
      return urlOf(master);
    },
    config: { sentinel: { name: 'main', nodes: [`127.0.0.1:${port}`] } },
    /** Kills the master. Once the replica has taken over, the old master comes back, empty, as its replica. */
    async failOver() {
      const old = master;
      await servers.get(old).stop();
      master = await until(async () => {
        const now = Number((await ask('get-master-addr-by-name'))[1]);
        return now !== old && now;
      });
      await launch(old, master);
      await until(hasSpare);
    },
    stop: () => workspace.close(),
  };
}
