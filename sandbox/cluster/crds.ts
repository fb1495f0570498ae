import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { until } from '../programs/until.ts';
import type { Client } from './client.ts';
import type { Fields, KubeObject } from './objects.ts';

/** A CRD that accepts any fields and has a status subresource. The first version is stored. */
export function smallCrd(
  group: string,
  kind: string,
  versions: string[] = ['v1'],
  scope: 'Namespaced' | 'Cluster' = 'Namespaced',
): KubeObject {
  const singular = kind.toLowerCase();
  const plural = `${singular.replace(/s$/, 'se').replace(/(?<![aeiou])y$/, 'ie')}s`;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${plural}.${group}`,
      // The API server refuses a group under k8s.io without this.
      annotations: { 'api-approved.kubernetes.io': 'unapproved, for tests only' },
    },
    spec: {
      group,
      scope,
      names: { kind, singular, plural },
      versions: versions.map((name, index) => ({
        name,
        served: true,
        storage: index === 0,
        subresources: { status: {} },
        schema: {
          openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
        },
      })),
    },
  };
}

/** Installs CRDs, given as objects or as a folder of YAML files, and waits until they are served. */
export async function installCrds(client: Client, source: KubeObject[] | string): Promise<void> {
  const crds = typeof source === 'string' ? await crdsIn(source) : source;
  // Generated files carry an empty status, which would undo the API server's own.
  await client.apply(...crds.map((crd) => ({ ...crd, status: undefined })));
  for (const { spec } of crds) {
    for (const version of spec.versions.filter(({ served }: Fields) => served)) {
      await until(() => client.list(`${spec.group}/${version.name}`, spec.names.kind), {
        what: `${spec.names.kind} ${version.name} to be served`,
      });
    }
  }
}

async function crdsIn(folder: string): Promise<KubeObject[]> {
  const files = (await readdir(folder, { recursive: true })).filter((file) =>
    /\.ya?ml$/.test(file),
  );
  const texts = await Promise.all(files.map((file) => readFile(join(folder, file), 'utf8')));
  const crds = texts
    .flatMap((text) => parseAllDocuments(text).map((document) => document.toJS()))
    .filter((object) => object?.kind === 'CustomResourceDefinition');
  if (crds.length === 0) throw new Error(`${folder} holds no CustomResourceDefinition.`);
  return crds;
}
