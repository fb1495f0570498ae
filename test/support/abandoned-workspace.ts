// Starts a program, says where it is, and waits to be killed.
import { freePort } from '../../sandbox/programs/ports.ts';
import { Workspace } from '../../sandbox/programs/workspace.ts';

const port = await freePort();
const workspace = new Workspace('abandoned');
const server = workspace.start(process.execPath, [
  '-e',
  `http.createServer((_, response) => response.end()).listen(${port}, '127.0.0.1')`,
]);
const url = `http://127.0.0.1:${port}`;
await server.waitFor(() => fetch(url));
console.log(JSON.stringify({ url, folder: workspace.folder }));
