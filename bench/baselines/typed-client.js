// The stock client lists four kinds, and does nothing with them.
import { AppsV1Api, CoreV1Api, KubeConfig } from '@kubernetes/client-node';

const config = new KubeConfig();
config.loadFromFile(process.env.KUBECONFIG);
const core = config.makeApiClient(CoreV1Api);
const apps = config.makeApiClient(AppsV1Api);
const lists = await Promise.all([
  core.listPodForAllNamespaces(),
  core.listNode(),
  apps.listDeploymentForAllNamespaces(),
  apps.listReplicaSetForAllNamespaces(),
]);
console.log(lists[0].items.length);
