import { ETCD_NAMESPACE } from '../cluster/probes/etcd.ts';
import type { Library } from '../playbooks/library.ts';
import type { Remedy } from '../remedies/remedy.ts';
import {
  EVENT_RIGHT,
  LOG_RIGHT,
  PATCH,
  READ,
  readRights,
  remedyRights,
  usesExec,
} from './rights.ts';
import { coversSecrets, type Right, rightNamed, rulesFor } from './rule.ts';

const GROUP = 'rbac.authorization.k8s.io';

export interface Grant {
  read: Right[];
  write: Right[];
  /** Given in one namespace only. */
  exec: Right[];
}

export interface Wishes {
  /** The remedies that are switched on. */
  remedies?: readonly Remedy[];
  logs?: boolean;
  alsoRead?: readonly string[];
  alsoPatch?: readonly string[];
}

export function grantFor(library: Library, wishes: Wishes): Grant {
  const { remedies = [], logs = true, alsoRead = [], alsoPatch = [] } = wishes;
  const writes = remedies.filter((remedy) => !usesExec(remedy)).flatMap(remedyRights);
  return {
    read: [
      ...readRights(library),
      ...(logs ? [LOG_RIGHT] : []),
      ...alsoRead.map((name) => rightNamed(READ, name)),
    ],
    write: [
      ...(remedies.length > 0 ? [EVENT_RIGHT] : []),
      ...writes.filter((right) => !coversSecrets(right)),
      ...alsoPatch.map((name) => rightNamed(PATCH, name)),
    ],
    exec: remedies.filter(usesExec).flatMap(remedyRights),
  };
}

export interface Subject {
  kind: 'ServiceAccount' | 'User';
  name: string;
  namespace?: string;
}

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string };
}

/** The roles `name-read`, `name-write` and `name-exec`, and with a subject their bindings. */
export function manifestsFor(grant: Grant, name: string, subject?: Subject): Manifest[] {
  const apiVersion = `${GROUP}/v1`;
  return (['read', 'write', 'exec'] as const).flatMap((part) => {
    if (grant[part].length === 0) return [];
    const kind = part === 'exec' ? 'Role' : 'ClusterRole';
    const metadata = {
      name: `${name}-${part}`,
      ...(part === 'exec' && { namespace: ETCD_NAMESPACE }),
    };
    const role = { apiVersion, kind, metadata, rules: rulesFor(grant[part]) };
    const roleRef = { apiGroup: GROUP, kind, name: metadata.name };
    const binding = { apiVersion, kind: `${kind}Binding`, metadata, roleRef, subjects: [subject] };
    return subject ? [role, binding] : [role];
  });
}
