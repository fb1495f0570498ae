import type { AccessSettings } from '../cluster/api/settings.ts';
import { type Flags, loadSettings } from '../config/load.ts';
import { UserError } from '../errors.ts';
import type { Rules } from '../playbooks/examine.ts';

export interface SetupFlags extends Flags {
  kubeconfig?: string;
  context?: string;
}

export interface Setup {
  rules: Rules;
  /** How to reach the cluster, with its name if the configuration gives one. */
  cluster(): AccessSettings & { name?: string };
}

/** What a command that looks at one cluster takes from its flags and the bot's configuration. */
export function setupFrom({ kubeconfig, context, ...flags }: SetupFlags): Setup {
  const { clusters, rules } = loadSettings(flags, {});

  function cluster(): ReturnType<Setup['cluster']> {
    if (kubeconfig !== undefined) return { kubeconfig, context };
    if (context !== undefined) {
      return (
        clusters.find((one) => one.name === context) ??
        clusters.find((one) => one.context === context) ?? { context }
      );
    }
    if (clusters.length < 2) return clusters[0] ?? {};
    throw new UserError(
      `Choose a cluster with --context: ${clusters.map(({ name }) => name).join(', ')}.`,
    );
  }
  return { rules, cluster };
}
