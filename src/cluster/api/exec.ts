import type { RequestOptions } from 'node:https';
import { SECOND } from '../../text/duration.ts';
import type { ClusterApi } from './api.ts';
import { Unreachable } from './errors.ts';

export interface Container {
  namespace: string;
  pod: string;
  container: string;
}

export interface Output {
  stdout: string;
  stderr: string;
  /** Why the command did not succeed: its exit code, or that it could not be started. */
  failure?: string;
}

/** Every API server passes this version straight to the kubelet. v5 only adds closing stdin. */
const PROTOCOL = 'v4.channel.k8s.io';
const DEADLINE_MS = 20 * SECOND;
const OUTPUT_LIMIT = 1024 * 1024;

/** Runs a program in a container, with no shell. The stock client's `Exec` has no deadline. */
export async function exec(api: ClusterApi, where: Container, argv: string[]): Promise<Output> {
  const { WebSocket } = await import('ws');
  const kubeconfig = await api.access.kubeconfig();
  const options: RequestOptions = {};
  await kubeconfig.applyToHTTPSOptions(options);

  const query = new URLSearchParams({ container: where.container, stdout: 'true', stderr: 'true' });
  for (const word of argv) query.append('command', word);
  const server = kubeconfig.getCurrentCluster()?.server.replace(/\/$/, '');
  const [namespace, pod] = [where.namespace, where.pod].map(encodeURIComponent);
  const url = `${server}/api/v1/namespaces/${namespace}/pods/${pod}/exec?${query.toString()}`;
  const socket = new WebSocket(url, PROTOCOL, { ...(options as object), maxPayload: OUTPUT_LIMIT });

  return new Promise((resolve, reject) => {
    const fail = (reason: string): void => {
      reject(new Unreachable(`exec in pod ${where.pod} failed: ${reason}`));
      socket.terminate();
    };
    const deadline = setTimeout(() => fail('it did not end in time'), DEADLINE_MS);
    const frames: Buffer[] = [];
    let size = 0;
    socket.on('error', (error) => fail(error.message));
    socket.on('message', (frame: Buffer) => {
      frames.push(frame);
      if ((size += frame.length) > OUTPUT_LIMIT) fail('it printed too much');
    });
    socket.on('close', () => {
      clearTimeout(deadline);
      try {
        resolve(outputIn(frames));
      } catch {
        fail('the connection broke off');
      }
    });
  });
}

/** A frame's first byte is its channel: 1 and 2 as usual, and 3 for the final Status. */
function outputIn(frames: Buffer[]): Output {
  const channel = (id: number): string =>
    Buffer.concat(
      frames.filter((frame) => frame[0] === id).map((frame) => frame.subarray(1)),
    ).toString();
  const { status, message = 'it failed' } = JSON.parse(channel(3)) as Record<string, string>;
  const failure = status === 'Success' ? undefined : message;
  return { stdout: channel(1), stderr: channel(2), failure };
}
