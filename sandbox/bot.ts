import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { freePort } from './programs/ports.ts';
import { type Daemon, Workspace } from './programs/workspace.ts';
import type { LocalSlack } from './slack/index.ts';

export const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));

export interface BotOptions {
  slack: LocalSlack;
  kubeconfig: string;
  /** Without it, the bot runs its own Redis in its temporary folder. */
  redisUrl?: string;
  /** The content of its configuration file. */
  config?: object;
  args?: string[];
  /** Added to, or with undefined taken from, a working environment. */
  env?: Record<string, string | undefined>;
}

export interface Bot extends Daemon {
  /** Where it serves health, metrics and Slack's requests. */
  url: string;
}

/** All that the bot is told, so that it can reach nothing but the sandbox. */
export function botEnvironment(
  { slack, kubeconfig, redisUrl, env }: BotOptions,
  home: string,
): NodeJS.ProcessEnv {
  return {
    PATH: process.env.PATH,
    HOME: home,
    KUBECONFIG: kubeconfig,
    REDIS_URL: redisUrl,
    SLACK_API_URL: slack.apiUrl,
    SLACK_BOT_TOKEN: slack.botToken,
    SLACK_APP_TOKEN: slack.appToken,
    UNSTICK_CHANNEL: slack.channels.alerts,
    UNSTICK_APPROVERS: slack.groups.onCall,
    UNSTICK_LISTEN: '127.0.0.1:0',
    ...env,
  };
}

/** The built `unstick serve`, unmodified, as a process of its own. */
export async function startBot(options: BotOptions): Promise<Bot> {
  const { config, args = [] } = options;
  const workspace = new Workspace('bot');
  const address = `127.0.0.1:${await freePort()}`;
  const env = { ...botEnvironment(options, workspace.folder), UNSTICK_LISTEN: address };
  const file = config ? ['--config', workspace.write('unstick.yaml', stringify(config))] : [];
  const daemon = workspace.start(process.execPath, [CLI, 'serve', ...file, ...args], env);
  await workspace.closeOnError(() =>
    daemon.waitFor(() => daemon.log().includes('Unstick is running')),
  );

  let lastLog: string | undefined;
  return {
    ...daemon,
    url: `http://${address}`,
    log: () => lastLog ?? daemon.log(),
    async stop(signal) {
      await daemon.stop(signal);
      lastLog ??= daemon.log();
      await workspace.close();
    },
  };
}
