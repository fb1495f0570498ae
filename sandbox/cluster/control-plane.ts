import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { programPath } from '../programs/index.ts';
import { freePort } from '../programs/ports.ts';
import type { Daemon, Workspace } from '../programs/workspace.ts';
import { AUDIT_POLICY, auditIn, type Audit } from './audit.ts';
import { Client } from './client.ts';
import { ref } from './objects.ts';
import { kubeconfig, tokenFile, type User } from './users.ts';

type Flags = Record<string, string | number | boolean>;

export interface ControlPlaneOptions {
  scheduler?: boolean;
  /** Without it, ServiceAccount admission is off as well, since nothing makes the accounts. */
  controllerManager?: boolean;
  /** Further flags for the API server, without their dashes. */
  apiServerFlags?: Flags;
}

export interface ControlPlane {
  server: string;
  /** The server's certificate authority, as PEM. */
  ca: string;
  client: Client;
  audit: Audit;
  tokenFor(user: User): string;
  /** The path of a kubeconfig for that user. */
  kubeconfigFor(user: User): string;
  /** Kills the API server, runs `whileDown`, and starts it again on the same port and data. */
  restartApiServer(whileDown?: () => Promise<unknown>): Promise<void>;
}

const CERTIFICATE = 'apiserver.crt';

export async function startControlPlane(
  workspace: Workspace,
  { scheduler = true, controllerManager = true, apiServerFlags }: ControlPlaneOptions,
): Promise<ControlPlane> {
  const secret = randomUUID();
  const tokenFor = (user: User): string => `${user}-${secret}`;
  const port = await freePort();
  const server = `https://127.0.0.1:${port}`;
  const program = await programPath('kube-apiserver');
  const args = asArguments({
    ...commonApiServerFlags(workspace),
    'etcd-servers': await startEtcd(workspace),
    'secure-port': port,
    'token-auth-file': workspace.write('tokens.csv', tokenFile(tokenFor)),
    // Only the node lifecycle controller, which does not run here, lifts a new node's taint.
    'disable-admission-plugins': `TaintNodesByCondition${controllerManager ? '' : ',ServiceAccount'}`,
    ...apiServerFlags,
  });

  let apiServer = workspace.start(program, args);
  // The key is written after the certificate, so the certificate is whole by then.
  await apiServer.waitFor(() => readFileSync(workspace.path('apiserver.key')));
  const ca = readFileSync(workspace.path(CERTIFICATE), 'utf8');
  const client = new Client(server, ca, tokenFor('sandbox'));
  const ready = (): Promise<void> => apiServer.waitFor(() => client.request('GET', '/readyz'));
  await ready();
  await apiServer.waitFor(() => client.apply(ref('v1', 'Namespace', 'default')));

  const kubeconfigFor = (user: User): string =>
    workspace.write(`${user}.kubeconfig`, kubeconfig(server, ca, user, tokenFor(user)));
  const kubeconfigs = new Map<User, string>();
  const plane: ControlPlane = {
    server,
    ca,
    client,
    audit: auditIn(workspace.path('audit.log')),
    tokenFor,
    kubeconfigFor(user) {
      // Written once, as a running program may be reading it.
      const path = kubeconfigs.get(user) ?? kubeconfigFor(user);
      kubeconfigs.set(user, path);
      return path;
    },
    async restartApiServer(whileDown) {
      await apiServer.stop();
      try {
        await whileDown?.();
      } finally {
        apiServer = workspace.start(program, args);
        await ready();
      }
    },
  };

  if (scheduler) await startController(workspace, plane, 'kube-scheduler');
  if (controllerManager) {
    const manager = await startController(workspace, plane, 'kube-controller-manager', {
      // Without that controller, a Node keeps the status that it is given.
      controllers: '*,-node-lifecycle-controller',
      'root-ca-file': workspace.path(CERTIFICATE),
      'flex-volume-plugin-dir': workspace.path('volume-plugins'),
    });
    await manager.waitFor(() => client.get(ref('v1', 'ServiceAccount', 'kube-system/default')));
  }
  return plane;
}

async function startEtcd(workspace: Workspace): Promise<string> {
  const url = `http://127.0.0.1:${await freePort()}`;
  const peerUrl = `http://127.0.0.1:${await freePort()}`;
  const args = asArguments({
    'data-dir': workspace.path('etcd'),
    'listen-client-urls': url,
    'advertise-client-urls': url,
    'listen-peer-urls': peerUrl,
    'initial-advertise-peer-urls': peerUrl,
    'initial-cluster': `default=${peerUrl}`,
    'unsafe-no-fsync': true,
    // A lone member still waits out an election before it serves.
    'heartbeat-interval': 20,
    'election-timeout': 100,
  });
  // etcd 3.4 runs on Arm only when told to.
  const env = process.arch === 'arm64' ? { ETCD_UNSUPPORTED_ARCH: 'arm64' } : {};
  const etcd = workspace.start(await programPath('etcd'), args, { ...process.env, ...env });
  await etcd.waitFor(() => etcd.log().includes('ready to serve client requests'));
  return url;
}

function commonApiServerFlags(workspace: Workspace): Flags {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const pem = privateKey.export({ type: 'sec1', format: 'pem' }).toString();
  const signingKey = workspace.write('service-accounts.key', pem);
  return {
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'endpoint-reconciler-type': 'none',
    'cert-dir': workspace.folder,
    'authorization-mode': 'RBAC',
    'allow-privileged': true,
    'service-cluster-ip-range': '10.96.0.0/16',
    'service-account-issuer': 'https://kubernetes.default.svc',
    'service-account-key-file': signingKey,
    'service-account-signing-key-file': signingKey,
    'audit-policy-file': workspace.write('audit-policy.json', JSON.stringify(AUDIT_POLICY)),
    'audit-log-path': workspace.path('audit.log'),
  };
}

async function startController(
  workspace: Workspace,
  plane: ControlPlane,
  program: 'kube-scheduler' | 'kube-controller-manager',
  flags: Flags = {},
): Promise<Daemon> {
  const args = asArguments({
    kubeconfig: plane.kubeconfigFor('sandbox'),
    'secure-port': 0,
    'leader-elect': false,
    'kube-api-qps': 500,
    'kube-api-burst': 1000,
    ...flags,
  });
  return workspace.start(await programPath(program), args);
}

function asArguments(flags: Flags): string[] {
  return Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
}
