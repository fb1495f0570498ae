import type { Container, ContainerStatus, Pod } from '../../cluster/objects/pod.ts';

/** In the order in which they start. */
export function statusesOf({ status }: Pod): ContainerStatus[] {
  return [...status.initContainerStatuses, ...status.containerStatuses];
}

export function containerOf({ spec }: Pod, { name }: ContainerStatus): Container | undefined {
  return [...spec.initContainers, ...spec.containers].find((container) => container.name === name);
}
