import { execFile } from 'node:child_process';
import { setMaxListeners } from 'node:events';
import { promisify } from 'node:util';
import { programPath } from '../programs/index.ts';
import { Workspace } from '../programs/workspace.ts';
import { grantBot, type MoreRights } from './bot-role.ts';
import { node, type NodeOptions } from './builders.ts';
import { startControlPlane, type ControlPlane, type ControlPlaneOptions } from './control-plane.ts';
import { installCrds } from './crds.ts';
import { kubelet } from './kubelet.ts';
import { makeReady, makeUnreachable, nodeAgent } from './nodes.ts';
import type { KubeObject } from './objects.ts';
import { runSimulator, type Simulator } from './simulator.ts';
import { BOT_USER } from './users.ts';

export { until } from '../programs/until.ts';
export { deployment, namespace, node, pod, podTemplate } from './builders.ts';
export { ApiError, type Client } from './client.ts';
export { smallCrd } from './crds.ts';
export * from './objects.ts';
export { BEHAVIOUR_ANNOTATION } from './pod-behaviour.ts';
export { forEach, type Simulator } from './simulator.ts';
export { BOT_USER } from './users.ts';

export interface ClusterOptions extends ControlPlaneOptions {
  kubelet?: boolean;
}

/** Options for etcd and an API server, with nothing that acts on what is stored. */
export const BARE: ClusterOptions = { scheduler: false, controllerManager: false, kubelet: false };

export interface Cluster extends ControlPlane {
  /** The path of the administrator's kubeconfig. */
  kubeconfig: string;
  /** The path of the kubeconfig for the bot, whose requests the audit log has under `BOT_USER`. */
  botKubeconfig: string;
  /** For further programs and files that should go when the cluster does. */
  workspace: Workspace;
  /** The bot has only the roles that `unstick rbac` prints. This adds to them. */
  grantBot(more: MoreRights): Promise<void>;
  /** Runs kubectl as the administrator, and returns what it prints. */
  kubectl(args: string[]): Promise<string>;
  installCrds(source: KubeObject[] | string): Promise<void>;
  addNode(name: string, options?: NodeOptions): Promise<KubeObject>;
  makeUnreachable(nodeName: string, minutesAgo?: number): Promise<void>;
  makeReady(nodeName: string): Promise<void>;
  /** Runs a simulated controller until the cluster stops, or the returned function is called. */
  simulate(simulator: Simulator): () => void;
  stop(): Promise<void>;
}

/** A real control plane on loopback, with simulated kubelets and no nodes yet. */
export function startCluster(options: ClusterOptions = {}): Promise<Cluster> {
  const workspace = new Workspace('cluster');
  return workspace.closeOnError(async () => {
    const plane = await startControlPlane(workspace, options);
    await grantBot(plane.client);
    const cluster = clusterOn(plane, workspace);
    if (options.kubelet ?? true) {
      cluster.simulate(kubelet());
      cluster.simulate(nodeAgent());
    }
    return cluster;
  });
}

function clusterOn(plane: ControlPlane, workspace: Workspace): Cluster {
  const { client } = plane;
  const kubeconfig = plane.kubeconfigFor('admin');
  const simulations: AbortController[] = [];
  return {
    ...plane,
    workspace,
    kubeconfig,
    botKubeconfig: plane.kubeconfigFor(BOT_USER),
    grantBot: (more) => grantBot(client, more),
    async kubectl(args) {
      const own = [`--kubeconfig=${kubeconfig}`, `--cache-dir=${workspace.path('kubectl')}`];
      const program = await programPath('kubectl');
      return (await promisify(execFile)(program, [...own, ...args], { maxBuffer: Infinity }))
        .stdout;
    },
    installCrds: (source) => installCrds(client, source),
    addNode: (name, options) => client.create(node(name, options)),
    makeUnreachable: (name, minutesAgo) => makeUnreachable(client, name, minutesAgo),
    makeReady: (name) => makeReady(client, name),
    simulate(simulator) {
      const simulation = new AbortController();
      // Each watch listens on the signal, and a simulator may have more than Node's ten.
      setMaxListeners(0, simulation.signal);
      simulations.push(simulation);
      runSimulator(simulator, client, simulation.signal);
      return () => simulation.abort();
    },
    async stop() {
      for (const simulation of simulations) simulation.abort();
      await client.close();
      await workspace.close();
    },
  };
}
