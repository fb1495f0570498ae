import { MINUTE } from '../../text/duration.ts';
import type { Container, Pod } from '../objects/pod.ts';
import type { Probe } from '../source.ts';

export const EXEC_FORMAT_ERROR = /exec format error/i;

/** The runtime's complaint is all that a container which could not start has written. */
const LOG_QUERY = { previous: 'true', tailLines: '5', limitBytes: '2048' };

/**
 * Whether a container's last run ended in "exec format error". Nothing else of the log is kept.
 * The answer holds for the image on that architecture, so its pods share one request.
 */
export function execFormatError(pod: Pod, container: Container, arch: string): Probe<boolean> {
  const { namespace, name } = pod.metadata;
  const query = new URLSearchParams({ container: container.name, ...LOG_QUERY });
  const path = `/api/v1/namespaces/${namespace}/pods/${name}/log?${query.toString()}`;
  return {
    key: ['exec-format', namespace, container.name, container.image, arch].join('|'),
    freshForMs: 10 * MINUTE,
    run: async (api) => EXEC_FORMAT_ERROR.test(await api.text({ path })),
  };
}
