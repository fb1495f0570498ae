import { accessFrom } from '../cluster/api/access.ts';
import type { Access } from '../cluster/api/api.ts';
import { type Environment, variable } from '../config/environment.ts';
import type { Settings } from '../config/load.ts';
import { UserError } from '../errors.ts';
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
