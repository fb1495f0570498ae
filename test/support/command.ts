import { execFile } from 'node:child_process';
import { botEnvironment, CLI } from '../../sandbox/bot.ts';
import { kubeconfig } from '../../sandbox/cluster/users.ts';
import { folderWith } from './playbooks.ts';

/** Runs a program to its end. An exit code is an answer, not an error. */
export function run(file, args, options = {}) {
  return new Promise((resolve) => {
    execFile(file, args, { maxBuffer: Infinity, ...options }, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });
}

/** What a program prints, provided that it succeeds. */
export async function output(file, args, options) {
  const { code, stdout, stderr } = await run(file, args, options);
  if (code !== 0)
    throw new Error(`${file} ${args.join(' ')} ended with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

/** The built command, with this environment alone. */
export const unstick = (args, env = {}) => run(process.execPath, [CLI, ...args], { env });

/** The status and body of one of a bot's endpoints. */
export async function probe({ url }, path) {
  const response = await fetch(url + path);
  return { status: response.status, body: await response.text() };
}

/** Runs a command in a working set-up, but for `env` and `config`. */
export function commandIn({ cluster, redis, slack }, args, { env, config } = {}) {
  const home = folderWith({ 'unstick.yaml': config ?? {} });
  const options = { slack, kubeconfig: cluster.botKubeconfig, redisUrl: redis.url, env };
  return unstick([...args, '--config', `${home}/unstick.yaml`], botEnvironment(options, home));
}

export function kubeconfigWith(cluster, { server = cluster.server, token = 'wrong' } = {}) {
  return `${folderWith({ config: kubeconfig(server, cluster.ca, 'reader', token) })}/config`;
}
