/**
 * The client's kubeconfig loader imports all of its generated API, which takes half a second and
 * 45 MiB. The build bundles this one file, and so leaves out what the loader never calls.
 */
export { KubeConfig } from '@kubernetes/client-node/dist/config.js';
