import type { KubeConfig } from '@kubernetes/client-node';
import { parse } from 'yaml';
import { z } from 'zod';
import type { ClusterApi } from './api.ts';
import { emptyKubeconfig } from './kubeconfig.ts';

/** Whoever can write the Secret could use these to run a program here, or to be sent a local file. */
const FORBIDDEN: Record<string, string> = {
  exec: 'an exec plugin',
  'auth-provider': 'an auth provider',
  tokenFile: 'a file path',
  'token-file': 'a file path',
  'client-certificate': 'a file path',
  'client-key': 'a file path',
  'certificate-authority': 'a file path',
};

const data = z.string().optional();
const cluster = z.looseObject({
  server: z.string(),
  'certificate-authority-data': data,
  'tls-server-name': data,
});
const user = z.looseObject({
  token: data,
  'client-certificate-data': data,
  'client-key-data': data,
});
const context = z.object({ cluster: z.string(), user: z.string() });

const kubeconfig = z.object({
  'current-context': data,
  clusters: z.array(z.object({ name: z.string(), cluster })),
  users: z.array(z.object({ name: z.string(), user })),
  contexts: z.array(z.object({ name: z.string(), context })),
});

/** The kubeconfig that Cluster API keeps for the Cluster `namespace/name`. */
export async function kubeconfigFromSecret(
  clusterName: string,
  management: ClusterApi,
): Promise<KubeConfig> {
  const [namespace, name] = `${clusterName}-kubeconfig`.split('/').map(encodeURIComponent);
  const secret = await management.get<{ data?: { value?: string } }>(
    `/api/v1/namespaces/${namespace}/secrets/${name}`,
  );
  const text = Buffer.from(secret.data?.value ?? '', 'base64').toString();
  return inlineKubeconfig(text, `Secret ${namespace}/${name}`);
}

/** Copies only the inline fields. The client's own loader reads token files as it parses. */
export async function inlineKubeconfig(text: string, origin: string): Promise<KubeConfig> {
  const { clusters, users, contexts, 'current-context': current } = parsed(text, origin);
  const chosen = (current ? contexts.find(({ name }) => name === current) : contexts[0])?.context;
  const server = clusters.find(({ name }) => name === chosen?.cluster)?.cluster;
  const account = users.find(({ name }) => name === chosen?.user)?.user;
  if (!server || !account) throw new Error(`${origin} has no complete current context`);

  for (const [field, what] of Object.entries(FORBIDDEN)) {
    if (server[field] || account[field]) {
      throw new Error(`${origin} is refused, as it names ${what} (${field})`);
    }
  }
  if (!server.server.startsWith('https://')) {
    throw new Error(`${origin} is refused, as its server is not https`);
  }

  const config = await emptyKubeconfig();
  config.loadFromClusterAndUser(
    {
      name: 'workload',
      server: server.server,
      caData: server['certificate-authority-data'],
      tlsServerName: server['tls-server-name'],
      skipTLSVerify: false,
    },
    {
      name: 'workload',
      token: account.token,
      certData: account['client-certificate-data'],
      keyData: account['client-key-data'],
    },
  );
  return config;
}

function parsed(text: string, origin: string): z.output<typeof kubeconfig> {
  try {
    return kubeconfig.parse(parse(text, { logLevel: 'error' }));
  } catch {
    // The parser's error would quote the credentials.
    throw new Error(`${origin} holds no kubeconfig under the key "value"`);
  }
}
