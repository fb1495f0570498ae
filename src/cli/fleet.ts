import { accessFrom } from '../cluster/api/access.ts';
import type { Access } from '../cluster/api/api.ts';
import { type Environment, variable } from '../config/environment.ts';
import type { Settings } from '../config/load.ts';
import { UserError } from '../errors.ts';
import { listed } from '../text/phrases.ts';
import { didYouMean } from '../text/suggest.ts';

export interface Member {
  name: string;
  access: Access;
}

/** The configured clusters, or else the one of the current context. */
export async function fleetOf({ clusters }: Settings, environment: Environment): Promise<Member[]> {
  if (clusters.length > 0)
    return clusters.map(({ name, ...rest }) => ({ name, access: accessFrom(rest) }));
  const access = accessFrom({});
  const name =
    variable(environment, 'UNSTICK_CLUSTER') ??
    nameFor((await access.kubeconfig()).getCurrentContext());
  return [{ name, access }];
}

/** The members that this process works on. */
export function ownAmong(
  members: readonly Member[],
  named: readonly string[] | undefined,
  { clusters }: Settings,
): Member[] {
  const all = members.map(({ name }) => name);
  const own = chosen(all, named, '--clusters');
  // Workers in different clusters may share one file, each with its own service account.
  const unplaced = clusters
    .filter(({ name, kubeconfig, context }) => own.includes(name) && !kubeconfig && !context)
    .map(({ name }) => name);
  if (unplaced.length > 1) {
    throw new UserError(
      `Clusters ${listed(unplaced)} have no kubeconfig or context, so each would be the current context. Give each its own, or choose one with --clusters.`,
    );
  }
  return members.filter(({ name }) => own.includes(name));
}

/** EKS names a context by its ARN, and a pod's service account has no name of its own. */
function nameFor(context: string): string {
  if (context === 'inClusterContext') return 'cluster';
  return context.startsWith('arn:') ? (context.split('/').at(-1) ?? context) : context;
}

/** Those of `all` that a flag names, or all of them without the flag. */
export function chosen<T extends string>(
  all: readonly T[],
  named: readonly string[] | undefined,
  flag: string,
): T[] {
  const unknown = named?.find((name) => !all.includes(name as T));
  if (unknown === undefined && named?.length !== 0)
    return all.filter((name) => named?.includes(name) ?? true);
  const hint = didYouMean(unknown ?? '', all) || ` Choose from: ${all.join(', ')}.`;
  throw new UserError(`${flag} has no "${unknown ?? ''}".${hint}`);
}
