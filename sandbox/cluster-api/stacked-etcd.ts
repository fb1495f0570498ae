import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { Agent, request } from 'undici';
import { pod, until, type Fields, type KubeObject } from '../cluster/index.ts';
import { programPath } from '../programs/index.ts';
import { freePort } from '../programs/ports.ts';
import { selfSigned } from '../programs/self-signed.ts';
import type { Daemon, Workspace } from '../programs/workspace.ts';

export interface EtcdMember {
  name: string;
  clientUrl: string;
  peerUrl: string;
  daemon?: Daemon;
}

/** A real etcd cluster on loopback, standing for the one inside a workload cluster's control plane. */
export class StackedEtcd {
  readonly members = new Map<string, EtcdMember>();

  private constructor(
    private readonly workspace: Workspace,
    private readonly tls: { cert: string; key: string },
  ) {}

  static async start(workspace: Workspace, names: string[]): Promise<StackedEtcd> {
    const etcd = new StackedEtcd(workspace, await selfSigned(workspace, 'etcd'));
    for (const name of names) await etcd.plan(name);
    await Promise.all(names.map((name) => etcd.run(name, 'new')));
    return etcd;
  }

  /** Peers go by `localhost`, so that no member seems to share its address with a Node. */
  async plan(name: string): Promise<EtcdMember> {
    const clientUrl = `https://127.0.0.1:${await freePort()}`;
    const member = { name, clientUrl, peerUrl: `http://localhost:${await freePort()}` };
    this.members.set(name, member);
    return member;
  }

  /** Starts a planned member, or one that was stopped, and waits until it serves. */
  async run(name: string, state: 'new' | 'existing' = 'existing'): Promise<void> {
    const member = this.#member(name);
    const peers = [...this.members.values()].map((peer) => `${peer.name}=${peer.peerUrl}`);
    const args = [
      ...this.#flagsOf(member),
      `--data-dir=${this.workspace.path(`etcd-${name}`)}`,
      `--advertise-client-urls=${member.clientUrl}`,
      `--listen-peer-urls=${member.peerUrl.replace('localhost', '127.0.0.1')}`,
      `--initial-advertise-peer-urls=${member.peerUrl}`,
      `--initial-cluster=${peers.join()}`,
      `--initial-cluster-state=${state}`,
      `--cert-file=${this.tls.cert}`,
      `--key-file=${this.tls.key}`,
      '--client-cert-auth',
      '--unsafe-no-fsync',
    ];
    const env = {
      ...process.env,
      ...(process.arch === 'arm64' && { ETCD_UNSUPPORTED_ARCH: 'arm64' }),
    };
    const daemon = this.workspace.start(await programPath('etcd'), args, env);
    member.daemon = daemon;
    await daemon.waitFor(() => daemon.log().includes('ready to serve client requests'));
  }

  /** Kills a member, and leaves it in the member list, as a deleted VM does. */
  async kill(name: string): Promise<void> {
    await this.#member(name).daemon?.stop();
  }

  /** etcdctl on the first member. */
  async ctl(...args: string[]): Promise<string> {
    const [first] = this.members.values();
    const { cert, key } = this.tls;
    const flags = [
      `--endpoints=${first?.clientUrl}`,
      `--cacert=${cert}`,
      `--cert=${cert}`,
      `--key=${key}`,
    ];
    return (await promisify(execFile)(await programPath('etcdctl'), [...flags, ...args])).stdout;
  }

  /** Raises NOSPACE through the gateway, as etcdctl can only disarm. */
  async raiseAlarm(): Promise<void> {
    const [first] = this.members.values();
    const [cert, key] = [readFileSync(this.tls.cert), readFileSync(this.tls.key)];
    const dispatcher = new Agent({ connect: { ca: cert, cert, key } });
    const body = JSON.stringify({ action: 'ACTIVATE', alarm: 'NOSPACE', memberID: 1 });
    const answer = await request(`${first?.clientUrl}/v3/maintenance/alarm`, {
      method: 'POST',
      body,
      dispatcher,
    });
    const text = await answer.body.text();
    await dispatcher.close();
    if (answer.statusCode !== 200) throw new Error(`etcd raised no alarm: ${text}`);
  }

  /** As kubeadm joins a member. etcd refuses it for as long as another member is down. */
  async join(name: string): Promise<void> {
    const listed = await this.ctl('member', 'list');
    for (const known of this.members.values()) {
      if (!listed.includes(known.peerUrl)) this.members.delete(known.name);
    }
    const { peerUrl } = await this.plan(name);
    await this.ctl('member', 'add', name, `--peer-urls=${peerUrl}`);
    await this.run(name);
    await until(() => this.ctl('endpoint', 'health', '--cluster').then(() => true));
  }

  /** The member's static pod, with the flags from which the bot learns how to reach it. */
  podOf(name: string): KubeObject {
    const container: Fields = {
      name: 'etcd',
      command: ['etcd', ...this.#flagsOf(this.#member(name))],
    };
    const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
    return { ...pod(`kube-system/etcd-${name}`, { container, spec: { nodeName: name } }), status };
  }

  #flagsOf({ name, clientUrl }: EtcdMember): string[] {
    return [
      `--name=${name}`,
      `--listen-client-urls=${clientUrl}`,
      `--trusted-ca-file=${this.tls.cert}`,
      `--peer-cert-file=${this.tls.cert}`,
      `--peer-key-file=${this.tls.key}`,
    ];
  }

  #member(name: string): EtcdMember {
    const member = this.members.get(name);
    if (!member) throw new Error(`The sandbox's etcd has no member ${name}.`);
    return member;
  }
}
