import { X509Certificate } from 'node:crypto';
import {
  type Bundle,
  certificatesIn,
  PEM_CERTIFICATE,
} from '../../cluster/objects/certificates.ts';
import {
  BootstrapTemplates,
  Clusters,
  ControlPlanes,
  type Machine,
  MachineDeployments,
} from '../../cluster/objects/cluster-api.ts';
import { refOf } from '../../cluster/objects/object.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { etcdTroubleOf } from '../../diagnosis/machines/etcd.ts';
import {
  bundlesOf,
  caFaultOf,
  type CaSource,
  overlap,
  templatesAround,
} from '../../diagnosis/machines/registry-cas.ts';
import {
  clusterOf,
  controlPlaneMachines,
  controlPlaneOf,
  isUp,
} from '../../diagnosis/machines/relations.ts';
import { HOUR } from '../../text/duration.ts';
import { managerOf } from '../guards.ts';
import { INPUT_LIMIT, type Refusal, refuse, type Remedy } from '../remedy.ts';
import type { CertificateSwap } from '../writes/certificate.ts';
import { targetOf } from '../writes/write.ts';
import { machineIn } from './subject.ts';

/** What was typed is never given back, as it may hold a private key. */
const ASK = { label: 'The new CA certificate (PEM)', value: '', multiline: true };
/** Slack cuts a paste at the limit without a word. A CA with a 4096-bit key takes about 2,000. */
const TOO_LONG = `That is cut short, or too long: a dialog holds ${INPUT_LIMIT} characters. Give one whole certificate, or make this edit by hand.`;

/** The certificate in what an approver pasted, written the one standard way. */
function suppliedCa(input: string, now: number): string | Refusal {
  if (input.includes('PRIVATE KEY'))
    return refuse('That holds a private key. Give only the certificate.', ASK);
  const isCut = input.lastIndexOf('-----BEGIN') > input.lastIndexOf('-----END');
  if (isCut || input.length > INPUT_LIMIT) return refuse(TOO_LONG, ASK);
  const blocks = input.match(PEM_CERTIFICATE) ?? [];
  if (blocks.length !== 1) return refuse('Give exactly one CA certificate, as PEM.', ASK);
  try {
    // A paste may be indented, or have lost its line breaks.
    const certificate = new X509Certificate(
      Buffer.from(blocks[0].split('-----')[2] ?? '', 'base64'),
    );
    if (!certificate.ca) return refuse('That certificate is not a CA.', ASK);
    const isValid =
      Date.parse(certificate.validFrom) <= now && now < Date.parse(certificate.validTo);
    if (!isValid) return refuse('That certificate has expired, or is not valid yet.', ASK);
    const pem = certificate.toString();
    return pem.length < INPUT_LIMIT ? pem : refuse(TOO_LONG, ASK);
  } catch {
    return refuse('That certificate cannot be read.', ASK);
  }
}

/** The CA to replace: the one at fault, or the only one that the Machine has. */
function suspectOf(machine: Machine, snapshot: Snapshot): Bundle | undefined {
  const [first, ...others] = bundlesOf(machine, snapshot);
  const only = first && others.every((other) => overlap(other, first)) ? first : undefined;
  return caFaultOf(machine, snapshot)?.bundle ?? only;
}

function degradation(machine: Machine, snapshot: Snapshot): string | undefined {
  const controlPlane = controlPlaneOf(machine, snapshot);
  if (!controlPlane) return 'The KubeadmControlPlane cannot be read, so its health is unknown.';
  const machines = controlPlaneMachines(machine, snapshot);
  const wanted = Math.max(controlPlane.spec.replicas ?? 1, machines.length);
  const up = machines.filter(isUp).length;
  if (up < wanted)
    return `The control plane is degraded (${up} of ${wanted} up), and this edit would roll it.`;
  return (
    etcdTroubleOf(controlPlane) &&
    'etcd is not healthy, and this edit would roll the control plane.'
  );
}

/** Under a ClusterClass, an edit anywhere but in the Cluster's variables is reverted. */
function sourcesOf(machine: Machine, snapshot: Snapshot): CaSource[] {
  const object = clusterOf(machine, snapshot);
  const bundles = object?.spec.topology?.variables;
  return object && bundles
    ? [{ object, list: ['spec', 'topology', 'variables'], bundles }]
    : templatesAround(machine, snapshot);
}

export const replaceRegistryCa: Remedy = {
  id: 'replace-registry-ca',
  risk: 'high',
  title: 'Replace the registry CA',
  needs: [Clusters, ControlPlanes, BootstrapTemplates].map((kind) => ({ kind, verb: 'patch' })),

  plan(situation) {
    const { machine, snapshot } = machineIn(situation) ?? {};
    const suspect = machine && snapshot && suspectOf(machine, snapshot);
    if (!machine || !snapshot || !suspect) return undefined;
    const unsafe = degradation(machine, snapshot);
    if (unsafe) return refuse(unsafe);
    if (
      !snapshot.sees(Clusters) ||
      !snapshot.sees(MachineDeployments) ||
      !snapshot.sees(BootstrapTemplates)
    ) {
      return refuse(
        "The Cluster or its workers' templates cannot be read, so some copies of the CA would be missed.",
      );
    }
    const [old, another] = suspect.certificates;
    if (!old || another)
      return refuse(
        `${suspect.place} holds several certificates, so which to replace is for a person.`,
      );

    const holders = sourcesOf(machine, snapshot)
      .map((source) => ({
        ...source,
        bundles: source.bundles.filter((bundle) => overlap(bundle, suspect)),
      }))
      .filter(({ bundles }) => bundles.length > 0);
    if (holders.length === 0)
      return refuse('No template or topology variable holds this CA any more.');
    for (const { object } of holders) {
      // A Cluster owns its control plane and templates, but without a ClusterClass never rewrites them.
      const manager = managerOf({
        ...object,
        metadata: { ...object.metadata, ownerReferences: [] },
      });
      if (manager)
        return refuse(
          `${manager} manages ${refOf(object)} and would revert the edit. Replace the CA at the source.`,
        );
    }

    if (!situation.input?.trim())
      return refuse('It needs the new CA, which only a person can choose.', ASK);
    const pem = suppliedCa(situation.input, snapshot.now);
    if (typeof pem !== 'string') return pem;
    const [fresh] = certificatesIn(pem);
    if (!fresh || fresh.fingerprint === old.fingerprint)
      return refuse('That is the CA which is already there.', ASK);

    const writes = holders.map(({ object, list, bundles }): CertificateSwap => {
      const fields = bundles.map(({ place, field }) => ({ place, path: [...list, ...field] }));
      return { type: 'certificate', target: targetOf(object, snapshot), fields, old, pem };
    });
    const kinds = holders.map(({ object }) => object.kind);
    const rolls = kinds.includes(Clusters.kind)
      ? 'Every Machine of the cluster will roll.'
      : `${kinds.includes(ControlPlanes.kind) ? 'The control-plane Machines will roll. ' : ''}Workers get it only as they are replaced, this one included.`;
    return {
      title: `Replace registry CA ${old.subject} with ${fresh.subject}`,
      effect: `Machines will trust ${fresh.subject}, valid until ${fresh.expires.slice(0, 10)}. ${rolls}`,
      attest: `Whoever runs the registry has confirmed the SHA-256 fingerprint ${fresh.fingerprint}.`,
      input: { ...ASK, value: pem },
      writes,
      clearsWithinMs: HOUR,
    };
  },
};
