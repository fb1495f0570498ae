/** No container runs here, so this does a kubelet's part: a pod's own command, environment and files. */
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CLI } from '../../sandbox/bot.ts';
import { ref } from '../../sandbox/cluster/index.ts';
import { kubeconfig } from '../../sandbox/cluster/users.ts';
import { programPath } from '../../sandbox/programs/index.ts';
import { freePort } from '../../sandbox/programs/ports.ts';
import { unstick } from './command.ts';
import { workspaceForTest } from './redis-setups.ts';

async function prepare({ client }, { metadata: { namespace }, spec: { template } }) {
  const workspace = workspaceForTest('pod');
  const [{ command = [], args, env: variables, volumeMounts, ...container }] =
    template.spec.containers;
  const dataOf = async (kind, name) =>
    (await client.get(ref('v1', kind, `${namespace}/${name}`))).data;

  const env = {
    PATH: `${dirname(await programPath('redis-server'))}:${process.env.PATH}`,
    HOME: workspace.folder,
  };
  for (const { name, value, valueFrom } of variables) {
    const from = valueFrom?.secretKeyRef;
    const stored = from && (await dataOf('Secret', from.name))[from.key];
    if (from && !stored && !from.optional) throw new Error(`${from.name} has no ${from.key}`);
    env[name] = stored ? Buffer.from(stored, 'base64').toString() : value;
  }

  let argv = [...command, ...args];
  for (const { name, mountPath } of volumeMounts) {
    const folder = workspace.path(name);
    const map = template.spec.volumes?.find((volume) => volume.name === name)?.configMap;
    // The kubelet's layout: each file is a link through a link to a dated folder.
    mkdirSync(join(folder, '..2027_01_01'), { recursive: true });
    symlinkSync('..2027_01_01', join(folder, '..data'));
    for (const [file, text] of Object.entries(map ? await dataOf('ConfigMap', map.name) : {})) {
      writeFileSync(join(folder, '..data', file), text);
      symlinkSync(`..data/${file}`, join(folder, file));
    }
    argv = argv.map((word) => word.replace(mountPath, folder));
  }
  return { workspace, env, argv, container };
}

/** Returns its address, which stands in for its Service. */
export async function runRedisPod(cluster, statefulSet) {
  const { workspace, env, argv } = await prepare(cluster, statefulSet);
  const port = await freePort();
  const server = workspace.start(
    argv[0],
    [...argv.slice(1), '--bind', '127.0.0.1', '--port', `${port}`],
    env,
  );
  await server.waitFor(() => server.log().includes('Ready to accept connections'));
  return `127.0.0.1:${port}`;
}

/** Runs with a token of the pod's own service account, until both its probes pass. */
export async function runBotPod(cluster, deployment, { slack, services = {} }) {
  const { workspace, env, argv, container } = await prepare(cluster, deployment);
  const account = deployment.spec.template.spec.serviceAccountName;
  const token = await cluster.kubectl([
    'create',
    'token',
    account,
    '-n',
    deployment.metadata.namespace,
  ]);
  const address = `127.0.0.1:${await freePort()}`;
  const { host } = new URL(env.REDIS_URL);
  if (!services[host] && !host.startsWith('127.0.0.1:'))
    throw new Error(`No Service is at ${host}`);
  Object.assign(env, {
    KUBECONFIG: workspace.write(
      'kubeconfig',
      kubeconfig(cluster.server, cluster.ca, account, token.trim()),
    ),
    REDIS_URL: env.REDIS_URL.replace(host, services[host] ?? host),
    SLACK_API_URL: slack.apiUrl,
    UNSTICK_LISTEN: address,
  });

  const bot = workspace.start(process.execPath, [CLI, ...argv], env);
  for (const { httpGet } of [container.livenessProbe, container.readinessProbe]) {
    await bot.waitFor(async () => (await fetch(`http://${address}${httpGet.path}`)).ok);
  }
  return {
    env,
    url: `http://${address}`,
    doctor: () => unstick(['doctor', ...argv.slice(1)], env),
  };
}
