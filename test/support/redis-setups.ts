import { onTestFinished } from 'vitest';
import { programPath } from '../../sandbox/programs/index.ts';
import { freePort } from '../../sandbox/programs/ports.ts';
import { Workspace } from '../../sandbox/programs/workspace.ts';

/** A folder and its programs, for one test. */
export function workspaceForTest(name = 'test') {
  const workspace = new Workspace(name);
  onTestFinished(() => workspace.close());
  return workspace;
}

/** A real server for one test, on loopback. `lines` gives its redis.conf for a free port. */
export async function redisWith(lines, { program = 'redis-server', args = [] } = {}) {
  const workspace = workspaceForTest('redis');
  const port = await freePort();
  const settings = ['bind 127.0.0.1', `port ${port}`, 'save ""', ...(await lines(port))];
  const file = workspace.write('redis.conf', settings.join('\n'));
  const server = workspace.start(await programPath(program), [file, ...args]);
  await server.waitFor(() => /Ready to accept|\+monitor/.test(server.log()));
  return { port, url: `redis://127.0.0.1:${port}` };
}
