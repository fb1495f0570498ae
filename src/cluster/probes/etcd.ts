import { z } from 'zod';
import { MINUTE } from '../../text/duration.ts';
import type { ClusterApi } from '../api/api.ts';
import { exec, type Output } from '../api/exec.ts';
import { flag, listOf, text, texts } from '../objects/fields.ts';
import type { Probe } from '../source.ts';

export const ETCD_NAMESPACE = 'kube-system';

export interface Member {
  /** In hexadecimal, as etcdctl takes it. */
  id: string;
  /** Empty until the member has started once. */
  name: string;
  peerHosts: string[];
  learner: boolean;
  /** Undefined when the health check left the member out. */
  healthy: boolean | undefined;
}

export interface EtcdState {
  members: Member[];
  leader: string | undefined;
  alarms: readonly string[];
}

type Etcdctl = (...args: string[]) => Promise<Output>;

interface PodCommands {
  spec: { containers: { name: string; command?: string[]; args?: string[] }[] };
}

/** etcdctl inside a kubeadm etcd pod, with the address and certificates that the pod itself uses. */
export async function etcdctlIn(pod: string, api: ClusterApi): Promise<Etcdctl> {
  const path = `/api/v1/namespaces/${ETCD_NAMESPACE}/pods/${encodeURIComponent(pod)}`;
  const { containers } = (await api.get<PodCommands>(path)).spec;
  const { command = [], args = [] } = containers.find(({ name }) => name === 'etcd') ?? {};
  const setting = (name: string): string => {
    const word = [...command, ...args].find((candidate) => candidate.startsWith(`--${name}=`));
    if (!word) throw new Error(`pod ${pod} does not run etcd with --${name}`);
    return word.slice(name.length + 3);
  };
  const flags = [
    `--endpoints=${setting('listen-client-urls').split(',')[0]}`,
    `--cacert=${setting('trusted-ca-file')}`,
    `--cert=${setting('peer-cert-file')}`,
    `--key=${setting('peer-key-file')}`,
    '--command-timeout=3s',
  ];
  const where = { namespace: ETCD_NAMESPACE, pod, container: 'etcd' };
  return (...words) => exec(api, where, ['etcdctl', ...flags, ...words]);
}

export function failureOf({ stderr, failure }: Output): string {
  return /^Error: (.*)/m.exec(stderr)?.[1] ?? failure ?? 'it printed nothing that could be read';
}

const id = z
  .string()
  .regex(/^\d+$/)
  .transform((decimal) => BigInt(decimal).toString(16));

const memberList = z.object({
  members: z.array(
    z.object({ ID: id, name: text, peerURLs: texts, clientURLs: texts, isLearner: flag }),
  ),
});
const healthList = listOf(z.object({ endpoint: z.string(), health: z.boolean() }));
const statusList = z.tuple([
  z.object({ Status: z.object({ leader: id.optional(), errors: texts }) }),
]);

/** etcdctl exits non-zero when any member is unhealthy, so the output counts, not the code. */
function answerIn<T>(output: Output, schema: z.ZodType<T>): T {
  // IDs are 64-bit numbers, which JSON.parse would round. With --hex, isLearner is dropped.
  const quoted = output.stdout.replace(/([{,]\s*"(?:ID|leader)":\s*)(\d+)/g, '$1"$2"');
  try {
    return schema.parse(JSON.parse(quoted));
  } catch {
    throw new Error(`etcdctl failed: ${failureOf(output)}`);
  }
}

export function membersIn(list: Output, health?: Output): Member[] {
  const { members } = answerIn(list, memberList);
  const checked = health ? answerIn(health, healthList) : [];
  return members.map(({ ID, name = '', peerURLs, clientURLs, isLearner = false }) => {
    const own = checked.filter(({ endpoint }) => clientURLs.includes(endpoint));
    return {
      id: ID,
      name,
      peerHosts: peerURLs.map((url) => new URL(url).hostname.replace(/^\[|\]$/g, '')),
      learner: isLearner,
      healthy: own.length > 0 ? own.some((result) => result.health) : undefined,
    };
  });
}

export async function readEtcd(pod: string, api: ClusterApi): Promise<EtcdState> {
  const etcdctl = await etcdctlIn(pod, api);
  const [list, health, status] = await Promise.all([
    etcdctl('member', 'list', '--write-out=json'),
    etcdctl('endpoint', 'health', '--cluster', '--write-out=json'),
    etcdctl('endpoint', 'status', '--write-out=json'),
  ]);
  const [{ Status }] = answerIn(status, statusList);
  return { members: membersIn(list, health), leader: Status.leader, alarms: Status.errors };
}

/** The members of an etcd cluster and their health, as the member in `pod` sees them. */
export function etcdProbe(pod: string): Probe<EtcdState> {
  return { key: `etcd ${pod}`, freshForMs: MINUTE, run: (api) => readEtcd(pod, api) };
}
