/** Where a program comes from when it is not on PATH. */
export interface Source {
  /** conda-forge packages, pinned. The first one names the folder that they are installed in. */
  packages: readonly [string, ...string[]];
  /** A program whose folder is searched before PATH, so that the two versions match. */
  beside?: string;
}

const ETCD: Source = { packages: ['etcd=3.4.16'] };
const KUBERNETES: Source = { packages: ['kubernetes-server=1.34.3', 'kubernetes-client=1.34.3'] };

const SOURCES = {
  etcd: ETCD,
  etcdctl: { ...ETCD, beside: 'etcd' },
  'kube-apiserver': KUBERNETES,
  'kube-controller-manager': KUBERNETES,
  'kube-scheduler': KUBERNETES,
  kubectl: { ...KUBERNETES, beside: 'kube-apiserver' },
  openssl: { packages: ['openssl=3'] },
  'redis-server': { packages: ['redis-server=8.8.0'] },
  'docker-compose': { packages: ['docker-compose=5.5.1'] },
  helm: { packages: ['kubernetes-helm=4.2.0'] },
  'valkey-server': { packages: ['valkey-server=9.1.0'] },
} satisfies Record<string, Source>;

export type Program = keyof typeof SOURCES;

export const CATALOG: Record<Program, Source> = SOURCES;

/** Everything that `startCluster` and `startRedis` run. */
export const SANDBOX_PROGRAMS: readonly Program[] = [
  'etcd',
  'kube-apiserver',
  'kube-controller-manager',
  'kube-scheduler',
  'kubectl',
  'redis-server',
];
