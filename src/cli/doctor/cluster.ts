import { ClusterApi } from '../../cluster/api/api.ts';
import { hasStatus } from '../../cluster/api/errors.ts';
import { LiveSource } from '../../cluster/live/live-source.ts';
import { Clusters } from '../../cluster/objects/cluster-api.ts';
import { settle } from '../../cluster/snapshot.ts';
import type { AccessSettings } from '../../cluster/api/settings.ts';
import { messageOf } from '../../errors.ts';
import { Review } from '../../rbac/review.ts';
import { shellWord } from '../../text/phrases.ts';
import type { Member } from '../fleet.ts';
import { failed, ok, type Result, warning } from './result.ts';
import { checkRights, type Expected } from './rights.ts';

export interface ClusterCheck extends Omit<Expected, 'howToGrant'> {
  /** The flags with which `unstick rbac` sees the same configuration and playbooks. */
  flags: readonly string[];
  workloadClusters: AccessSettings['workloadClusters'];
}

export async function checkCluster({ access }: Member, check: ClusterCheck): Promise<Result[]> {
  const server = (await access.kubeconfig()).getCurrentCluster()?.server;
  const api = new ClusterApi(access);
  try {
    const review = new Review(api, await api.discovery.all());
    const user = await userOf(api);
    const howToGrant = (...more: string[]): string => grantCommand([...check.flags, ...more], user);
    return [
      ok(`It answers at ${server}${user ? `, and knows the bot as ${user}` : ''}`),
      ...(await checkRights(review, { ...check, howToGrant })),
      ...(await checkWorkloadClusters(api, check)),
    ];
  } catch (error) {
    return [
      hasStatus(error, 401, 403)
        ? failed(`${server} rejects the credentials`, 'Renew them in the kubeconfig.')
        : failed(messageOf(error), "Check the kubeconfig's server, and the network between."),
    ];
  } finally {
    api.close();
  }
}

/** Unknown before Kubernetes 1.28. */
function userOf(api: ClusterApi): Promise<string | undefined> {
  type Answer = { status: { userInfo: { username: string } } };
  return api.send<Answer>('POST', '/apis/authentication.k8s.io/v1/selfsubjectreviews', {}).then(
    ({ status }) => status.userInfo.username,
    () => undefined,
  );
}

function grantCommand(flags: readonly string[], user: string | undefined): string {
  const [, namespace, name] = /^system:serviceaccount:(.+):(.+)$/.exec(user ?? '') ?? [];
  const account = name ? ['--service-account', `${namespace}/${name}`] : [];
  const command = ['unstick', 'rbac', ...flags, ...account].map(shellWord).join(' ');
  const binding = name ? '' : `, and bind those roles to ${user ?? "the bot's user"}`;
  return `Run \`${command} | kubectl apply -f -\`${binding}.`;
}

async function checkWorkloadClusters(api: ClusterApi, check: ClusterCheck): Promise<Result[]> {
  const { contexts = {}, fromSecrets } = check.workloadClusters ?? {};
  const found = fromSecrets
    ? await settle(new LiveSource(api), (snapshot) => snapshot.list(Clusters))
    : [];
  const names = found.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
  return Promise.all(
    [...new Set([...Object.keys(contexts), ...names])].map((name) =>
      api
        .forCluster(name)
        .get('/api/v1/nodes?limit=1')
        .then(
          () => ok(`It can read the nodes of workload cluster ${name}`),
          (error: unknown) =>
            warning(
              `Workload cluster ${name} cannot be read: ${messageOf(error)}`,
              name in contexts
                ? `Check the context ${contexts[name]}, and apply the roles of \`unstick rbac\` there.`
                : `Let the bot get the Secret ${name}-kubeconfig, and check the network between.`,
            ),
        ),
    ),
  );
}
