import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { WebSocketServer, type WebSocket } from 'ws';
import { programPath } from '../programs/index.ts';
import { selfSigned } from '../programs/self-signed.ts';
import type { Workspace } from '../programs/workspace.ts';
import type { Fields } from './objects.ts';

export interface KubeletExec {
  /** Merged into a Node's status, it sends the API server's exec requests here. */
  nodeStatus: Fields;
  /** Every command that arrived. */
  commands: string[][];
  stop(): void;
}

/**
 * The kubelet's exec endpoint, over WebSocket. It runs the real etcdctl, and, like etcd's distroless
 * image, has no other program.
 */
export async function startKubeletExec(workspace: Workspace): Promise<KubeletExec> {
  const etcdctl = await programPath('etcdctl');
  const { cert, key } = await selfSigned(workspace, 'kubelet');
  const server = createServer({ cert: readFileSync(cert), key: readFileSync(key) });
  const commands: string[][] = [];

  new WebSocketServer({ server }).on('connection', (socket, request) => {
    const argv = new URL(request.url ?? '', 'https://127.0.0.1').searchParams.getAll('command');
    const [program, ...args] = argv;
    commands.push(argv);
    socket.on('error', () => socket.terminate());
    if (program !== 'etcdctl')
      return finish(socket, `exec: "${program}": executable file not found in $PATH`);
    execFile(etcdctl, args, (error, stdout, stderr) => {
      send(socket, 1, stdout);
      send(socket, 2, stderr);
      finish(
        socket,
        error ? `command terminated with non-zero exit code: ${error.code}` : undefined,
      );
    });
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');

  return {
    nodeStatus: {
      addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
      daemonEndpoints: { kubeletEndpoint: { Port: (server.address() as AddressInfo).port } },
    },
    commands,
    stop: () => server.close().closeAllConnections(),
  };
}

function send(socket: WebSocket, channel: number, text: string): void {
  socket.send(Buffer.concat([Buffer.of(channel), Buffer.from(text)]));
}

function finish(socket: WebSocket, message: string | undefined): void {
  send(socket, 3, JSON.stringify({ status: message ? 'Failure' : 'Success', message }));
  socket.close();
}
