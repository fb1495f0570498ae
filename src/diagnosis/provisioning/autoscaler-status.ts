/** What cluster-autoscaler writes into its status ConfigMap: YAML since 1.30, and prose before. */
import { CORE_SCHEMA, load } from 'js-yaml';
import { z } from 'zod';
import { AutoscalerStatus } from '../../cluster/objects/cluster-autoscaler.ts';
import { count, listOf, section, text } from '../../cluster/objects/fields.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { plural } from '../../text/phrases.ts';
import type { ProviderError } from './provider-errors.ts';

export interface NodeGroup {
  name: string;
  size: number;
  maxSize: number;
  /** Machines that have not become nodes within the autoscaler's own time limit. */
  neverJoined: number;
  isGrowing: boolean;
  isBackingOff: boolean;
  /** Why it backs off. The prose does not say. */
  error?: ProviderError;
}

export interface Status {
  /** NaN when unknown. */
  writtenAt: number;
  /** With too many nodes unready, it stops altogether. */
  isHalted: boolean;
  groups: NodeGroup[];
}

/** GCE names a group by its URL. */
export function shortName(group: string): string {
  return group.slice(group.lastIndexOf('/') + 1);
}

const document = z.object({
  nodeGroups: listOf(
    z.object({
      name: z.string(),
      health: section({
        cloudProviderTarget: count,
        maxSize: count,
        nodeCounts: section({ longUnregistered: count }),
      }),
      scaleUp: section({
        status: text,
        backoffInfo: section({ errorCode: text, errorMessage: text }),
      }),
    }),
  ),
});

function groupsInYaml(status: string): NodeGroup[] {
  try {
    const { nodeGroups } = document.parse(load(status, { schema: CORE_SCHEMA }));
    return nodeGroups.map(({ name, health, scaleUp }) => {
      const { errorCode: reason, errorMessage: message } = scaleUp.backoffInfo;
      return {
        name: shortName(name),
        size: health.cloudProviderTarget ?? 0,
        maxSize: health.maxSize ?? Infinity,
        neverJoined: health.nodeCounts.longUnregistered ?? 0,
        isGrowing: scaleUp.status === 'InProgress',
        isBackingOff: scaleUp.status === 'Backoff',
        error: reason || message ? { reason, message: message || reason } : undefined,
      };
    });
  } catch {
    // The status only adds to what the pod's events and the nodes show.
    return [];
  }
}

function groupsInProse(status: string): NodeGroup[] {
  const [, ...sections] = status.split(/^ *Name: +/m);
  return sections.map((group) => {
    const figure = (name: string, absent = 0): number =>
      Number(new RegExp(`${name}=(\\d+)`).exec(group)?.[1] ?? absent);
    return {
      name: shortName(group.split(/\s/, 1)[0] ?? ''),
      size: figure('cloudProviderTarget'),
      maxSize: figure('maxSize', Infinity),
      neverJoined: figure('longUnregistered'),
      isGrowing: /ScaleUp: +InProgress/.test(group),
      isBackingOff: /ScaleUp: +Backoff/.test(group),
    };
  });
}

/** Both forms begin with the time, as Go prints it. */
const WRITTEN_AT = /(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)[.\d]* ([+-]\d\d)(\d\d)/;
const HALTED = /(?:Cluster-wide:\s+Health|clusterWide:\s+health:\s+status): +Unhealthy/;

export function parseStatus(status: string): Status {
  const [, day, time, hours, minutes] = WRITTEN_AT.exec(status) ?? [];
  const isProse = status.startsWith('Cluster-autoscaler status');
  return {
    writtenAt: Date.parse(`${day}T${time}${hours}:${minutes}`),
    isHalted: HALTED.test(status),
    groups: isProse ? groupsInProse(status) : groupsInYaml(status),
  };
}

function readStatus(snapshot: Snapshot): Status {
  return parseStatus(snapshot.list(AutoscalerStatus)[0]?.data.status ?? '');
}

export function statusOf(snapshot: Snapshot): Status {
  return snapshot.memo(readStatus);
}

export function isAtMaximum({ size, maxSize }: NodeGroup): boolean {
  return size >= maxSize;
}

/** Completes "cluster-autoscaler's status shows …". None for a group that can grow. */
export function hindranceOf(group: NodeGroup): string | undefined {
  const { name, maxSize, neverJoined, isBackingOff } = group;
  if (neverJoined > 0)
    return `${plural(neverJoined, 'machine')} of node group ${name} that never registered (longUnregistered)`;
  if (isBackingOff) return `node group ${name} in backoff after a failed scale-up`;
  return isAtMaximum(group) ? `node group ${name} at its max size of ${maxSize}` : undefined;
}
