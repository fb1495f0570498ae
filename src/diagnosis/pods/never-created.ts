import { conditionOf } from '../../cluster/objects/object.ts';
import type { PodSpec } from '../../cluster/objects/pod.ts';
import { Quotas } from '../../cluster/objects/quota.ts';
import type { Workload } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker, waitingOn } from '../blocker.ts';
import { webhookNamedIn } from '../deletions/webhooks.ts';
import { eventsOf } from '../indexes.ts';
import { resizerOf } from '../provisioning/vpa.ts';
import { firstSeen } from '../provisioning/waiting-since.ts';
import { amountOf, formatAmount } from '../quantity.ts';
import { effectiveRequests } from '../scheduling/requests.ts';

export interface Rejection {
  message: string;
  since: string | undefined;
}

/** Only Deployments and ReplicaSets keep a condition. The other controllers leave an event. */
export function rejectionOf(workload: Workload, snapshot: Snapshot): Rejection | undefined {
  if (workload.kind === 'Deployment' || workload.kind === 'ReplicaSet') {
    const {
      status,
      reason,
      message = '',
      lastTransitionTime,
    } = conditionOf(workload, 'ReplicaFailure') ?? {};
    return status === 'True' && reason === 'FailedCreate'
      ? { message, since: lastTransitionTime }
      : undefined;
  }
  const attempts = eventsOf(workload, snapshot).filter(({ reason }) => reason?.endsWith('Create'));
  const succeeded = attempts.findIndex(({ reason }) => reason !== 'FailedCreate');
  const failures = succeeded < 0 ? attempts : attempts.slice(0, succeeded);
  return failures[0] && { message: failures[0].message ?? '', since: firstSeen(failures) };
}

/** What admission says, and its named parts. `root` is what other workloads may be refused by too. */
const REFUSALS: [RegExp, string][] = [
  [/failed quota: (?<root>[^:]+): must specify (?<said>.+)/s, 'quota-needs-requests'],
  [/violates PodSecurity "(?<root>[^"]+)": (?<said>.+)/s, 'pod-security-refuses'],
  [
    /ValidatingAdmissionPolicy '(?<policy>[^']+)'.*? denied request: (?<said>.+)/s,
    'policy-refuses',
  ],
  [
    /(?<said>(?:(?:maximum|minimum) \S+ usage|\w+ max limit to request ratio) per (?:Container|Pod)[^\]]+)/,
    'limit-range-refuses',
  ],
  [/(?<what>serviceaccount|RuntimeClass) "(?<root>[^"]+)" not found/, 'pod-dependency-missing'],
  [/no (?<what>PriorityClass) with name (?<root>\S+) was found/, 'pod-dependency-missing'],
];

export function explainRejection(
  workload: Workload,
  { message }: Rejection,
  snapshot: Snapshot,
): Blocker {
  const { metadata } = workload;
  const webhook = webhookNamedIn(message, snapshot);
  if (webhook)
    return waitingOn(workload, { reason: because('webhook-stops-pods'), explain: () => webhook });
  const overQuota = quotaIn(message);
  if (overQuota) return exceedsQuota(metadata.namespace, overQuota);

  for (const [wording, cause] of REFUSALS) {
    const parts = wording.exec(message)?.groups;
    if (!parts) continue;
    const { root, policy, what, said = '' } = parts;
    const resizer = cause === 'limit-range-refuses' ? resizerOf(workload, snapshot) : undefined;
    const facts = { culprit: root ?? policy, what, said, vpa: resizer?.metadata.name };
    return because(cause, facts, { root: root && `${metadata.namespace}/${root}` });
  }
  return because('pod-creation-refused', {
    said: message.replace(/^.*?is forbidden: |^Error creating: /, ''),
  });
}

interface Overrun {
  quota: string;
  resources: { resource: string; requested: string; used: string; limit: string }[];
}

const EXCEEDED = /exceeded quota: ([^,]+), requested: (\S+), used: (\S+), limited: (\S+)/;

function quotaIn(message: string): Overrun | undefined {
  const [, quota, ...lists] = EXCEEDED.exec(message) ?? [];
  if (!quota) return undefined;
  const [requested, used, limits] = lists.map(
    (list) => new Map(list.split(',').map((pair) => pair.split('=') as [string, string])),
  );
  const resources = [...(requested ?? [])].map(([resource, amount]) => ({
    resource,
    requested: amount,
    used: used?.get(resource) ?? '0',
    limit: limits?.get(resource) ?? '0',
  }));
  return { quota, resources };
}

/** `requests.cpu` and `limits.cpu` are both counted in cpu. */
const unitOf = (resource: string): string => resource.replace(/^(requests|limits)\./, '');

function exceedsQuota(namespace: string | undefined, { quota, resources }: Overrun): Blocker {
  const overruns = resources.map(
    ({ resource, requested, used, limit }) =>
      `${resource} has ${used} of ${limit} in use and a pod needs ${requested}`,
  );
  const enough = resources.map(({ resource, requested, used }) => {
    const unit = unitOf(resource);
    return `${resource} to ${formatAmount(unit, amountOf(unit, used) + amountOf(unit, requested))}`;
  });
  return because('quota-exceeded', { quota, overruns, enough }, { root: `${namespace}/${quota}` });
}

/** The same by arithmetic, for when the controller's event has expired or was not saved. */
export function explainFullQuota(
  { metadata, spec }: Workload,
  snapshot: Snapshot,
): Blocker | undefined {
  for (const quota of snapshot.list(Quotas, metadata.namespace)) {
    if (quota.spec.scopes.length > 0 || quota.spec.scopeSelector) continue;
    const resources = Object.entries(quota.status.hard).flatMap(([resource, limit]) => {
      const unit = unitOf(resource);
      const used = quota.status.used[resource] ?? '0';
      const charge = chargeFor(resource, spec.template.spec);
      const fits = charge === 0 || amountOf(unit, used) + charge <= amountOf(unit, limit);
      return fits ? [] : { resource, requested: formatAmount(unit, charge), used, limit };
    });
    if (resources.length > 0)
      return exceedsQuota(metadata.namespace, { quota: quota.metadata.name, resources });
  }
  return undefined;
}

function chargeFor(resource: string, spec: PodSpec): number {
  if (resource === 'pods' || resource === 'count/pods') return 1;
  const unit = unitOf(resource);
  if (!resource.startsWith('limits.')) return effectiveRequests(spec)[unit] ?? 0;
  return spec.containers.reduce((sum, one) => sum + amountOf(unit, one.resources.limits[unit]), 0);
}
