import type { Container, ContainerStatus, Pod } from '../../cluster/objects/pod.ts';

/** In the order in which they start. */
export function statusesOf({ status }: Pod): ContainerStatus[] {
  return [...status.initContainerStatuses, ...status.containerStatuses];
}

export function containerOf({ spec }: Pod, { name }: ContainerStatus): Container | undefined {
  return [...spec.initContainers, ...spec.containers].find((container) => container.name === name);
}

const GIST_LENGTH = 220;

/** Go wraps an error in the words of every caller, so the cause is at the end. */
export function gist(error: string): string {
  const parts = error
    .replaceAll(/rpc error: code = \w+ desc = /g, '')
    .trim()
    .split(': ');
  let kept = parts.pop() ?? '';
  for (const part of parts.reverse()) {
    if (part.length + kept.length > GIST_LENGTH) break;
    kept = `${part}: ${kept}`;
  }
  return kept;
}
