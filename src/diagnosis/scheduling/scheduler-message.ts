import { DISTANCE, type ObstacleType } from './constraint.ts';

/** One reason that the scheduler gave. */
export interface Verdict {
  text: string;
  /** Absent where the pod was turned down before any node was looked at. */
  nodes?: number;
  /** Absent for what the model does not cover. */
  type?: ObstacleType;
}

export interface SchedulerMessage {
  /** How many nodes the scheduler knew. */
  total?: number;
  verdicts: Verdict[];
}

/** The wordings of 1.24 to 1.35. The first match counts. */
const TYPES: [RegExp, ObstacleType][] = [
  [/were unschedulable|taint \{node\.kubernetes\.io\/unschedulable/, 'cordon'],
  [/taint \{node\.kubernetes\.io\//, 'down'],
  [/had (untolerated )?taint/, 'taint'],
  [
    /volume node affinity conflict|PersistentVolume's node affinity|available volume zone/,
    'volume',
  ],
  [
    /Pod's node affinity|match node selector|prefilter result|plugin\(s\) \[NodeAffinity\]/,
    'label',
  ],
  [/free ports/, 'port'],
  [/^Too many pods/, 'slots'],
  [/^Insufficient /, 'room'],
  [/topology spread/, 'spread'],
  [/anti-affinity rules/, 'anti-affinity'],
  [/pod affinity rules/, 'affinity'],
];

/** What follows is about preemption or dynamic resources, and its counts are not reasons. */
const AFTERWORD = /(?:^|\s)(?:no new claims to deallocate|still not schedulable|preemption:)/;

export function withoutAfterword(message: string): string {
  return message.split(AFTERWORD, 1)[0] ?? '';
}

/** Reads `0/3 nodes are available: 1 node(s) had …, 2 Insufficient cpu. preemption: …`. */
export function parseSchedulerMessage(message: string): SchedulerMessage {
  const [head = '', total] = /^0\/(\d+) nodes are available:\s*/.exec(message) ?? [];
  // Reasons hold dots, commas and colons of their own, so only a count starts a new one.
  const verdicts = withoutAfterword(message.slice(head.length))
    .split(/[,.] (?=\d+ \D)/)
    .map((part) => part.replace(/\. not found\W*$/, '').replace(/(?<![.,\s])[.,\s]+$/, ''))
    .filter((part) => /\w/.test(part))
    .map((part) => {
      const [, count, text = part] = /^(\d+) (.*)$/s.exec(part) ?? [];
      const type = TYPES.find(([wording]) => wording.test(text))?.[1];
      return { text, nodes: count === undefined ? undefined : Number(count), type };
    });
  return { total: total === undefined ? undefined : Number(total), verdicts };
}

/** What the model does not cover comes late among the scheduler's filters, so it is the nearest miss. */
export function nearestFirst({ verdicts }: SchedulerMessage): Verdict[] {
  const distanceOf = ({ type }: Verdict): number => (type ? DISTANCE[type] : 0);
  return verdicts.toSorted((a, b) => distanceOf(a) - distanceOf(b));
}
