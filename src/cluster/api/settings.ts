import { z } from 'zod';

const clusterName = z
  .string()
  .regex(/^[a-z\d-]+\/[a-z\d.-]+$/, 'must name a Cluster as namespace/name, such as fleet/alpha.');

const workloadClusters = z.strictObject({
  contexts: z
    .record(clusterName, z.string().min(1))
    .default({})
    .describe("By a Cluster's namespace/name, its context in the same kubeconfig."),
  fromSecrets: z
    .boolean()
    .default(false)
    .describe(
      "Reach the other Clusters through their kubeconfig Secrets, which hold an administrator's credentials.",
    ),
});

// ssh splits an option's value at spaces, and expands % and ${} in it.
const sshPath = z
  .string()
  .regex(/^[^"%$\\\p{Cc}]+$/u, 'must be a path without quotes, backslashes, % or $.');

const ssh = z.strictObject({
  user: z
    .string()
    .regex(/^\w[\w.-]*$/, 'must be a user name, such as capv.')
    .default('capv')
    .describe('The account on the Machines.'),
  port: z.int().min(1).max(65_535).default(22).describe("The Machines' SSH port."),
  identityFile: sshPath.describe('The private key, which must have no passphrase.'),
  knownHostsFile: sshPath.describe(
    "The Machines' host keys, or a @cert-authority line. Any other host is refused.",
  ),
  certificateFolder: z
    .string()
    .startsWith('/', 'must be an absolute path.')
    .default('/etc/containerd')
    .describe('Where the Machines keep their registry CAs.'),
});
export type SshSettings = z.output<typeof ssh>;

/** How to reach one cluster, the workload clusters that it manages, and their hosts. */
export const clusterAccess = z.strictObject({
  kubeconfig: z
    .string()
    .min(1)
    .optional()
    .describe("Without it: KUBECONFIG, then ~/.kube/config, then the pod's service account."),
  context: z.string().min(1).optional().describe('Without it, the current context.'),
  workloadClusters: workloadClusters
    .optional()
    .describe('How to follow a Cluster API Machine into its workload cluster.'),
  ssh: ssh.optional().describe('Lets the bot run its fixed, read-only checks on stuck Machines.'),
});
export type AccessSettings = z.output<typeof clusterAccess>;
