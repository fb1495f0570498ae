import type { KubeConfig } from '@kubernetes/client-node';
import { messageOf, UserError } from '../../errors.ts';
import { didYouMean } from '../../text/suggest.ts';

/** A dump or `--help` should not pay for importing the client. */
export async function emptyKubeconfig(): Promise<KubeConfig> {
  const { KubeConfig } = await import('./stock-client.ts');
  return new KubeConfig();
}

/** What the client makes up when it finds no kubeconfig at all. */
const MADE_UP_SERVER = 'http://localhost:8080';

/** Without a path: `KUBECONFIG`, then ~/.kube/config, then the pod's service account. */
export async function loadKubeconfig(path?: string, context?: string): Promise<KubeConfig> {
  const config = await emptyKubeconfig();
  try {
    if (path) config.loadFromFile(path);
    else config.loadFromDefault();
  } catch (error) {
    // A YAML error goes on to quote the file, which holds credentials.
    const [reason] = messageOf(error).split('\n');
    throw new UserError(`Cannot read the kubeconfig: ${reason}`);
  }

  if (context) config.setCurrentContext(context);
  const server = config.getCurrentCluster()?.server;
  if (server === MADE_UP_SERVER && config.getCurrentContext() === 'loaded-context') {
    throw new UserError('No kubeconfig was found. Set KUBECONFIG, or create ~/.kube/config.');
  }
  if (server) return config;
  if (!context)
    throw new UserError('The kubeconfig has no current context. Name one with --context.');
  const names = config.getContexts().map(({ name }) => name);
  throw new UserError(`The kubeconfig has no context "${context}".${didYouMean(context, names)}`);
}
