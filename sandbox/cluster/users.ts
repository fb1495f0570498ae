/** The user for the bot. It has the roles that `unstick rbac` derives, and no more. */
export const BOT_USER = 'unstick';

/** Users with no rights until a test binds a role to them. */
const PLAIN_USERS = ['reader', 'writer', 'stranger'] as const;

/** `sandbox` is the control plane, the simulators and the tests' client; `admin` is kubectl. */
const SUPERUSERS = ['sandbox', 'admin'] as const;

export const USERS = [...SUPERUSERS, BOT_USER, ...PLAIN_USERS] as const;

export type User = (typeof USERS)[number];

/** The API server's `--token-auth-file`. */
export function tokenFile(tokenOf: (user: User) => string): string {
  const superusers: readonly User[] = SUPERUSERS;
  return USERS.map((user) => {
    const groups = superusers.includes(user) ? ['system:masters'] : [];
    return `${[tokenOf(user), user, user, ...groups].join(',')}\n`;
  }).join('');
}

export function kubeconfig(server: string, ca: string, user: User, token: string): string {
  const cluster = { server, 'certificate-authority-data': Buffer.from(ca).toString('base64') };
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'sandbox',
    clusters: [{ name: 'sandbox', cluster }],
    users: [{ name: user, user: { token } }],
    contexts: [{ name: 'sandbox', context: { cluster: 'sandbox', user } }],
  });
}
