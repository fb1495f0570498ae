export const ROLES = ['slack', 'checks', 'remedies'] as const;
export type Role = (typeof ROLES)[number];

export function needsClusters(roles: readonly Role[]): boolean {
  return roles.some((role) => role !== 'slack');
}

/** What the Slack role lacks, as `serve` and `doctor` both say it. */
export const NO_CHANNEL = 'Set UNSTICK_CHANNEL to the ID or name of the channel for cards.';
export const NO_APPROVERS = [
  'Nobody may approve a fix',
  'Set UNSTICK_APPROVERS to user or user-group IDs.',
] as const;
