import { stringify } from 'yaml';
import { loadSettings } from '../config/load.ts';
import { UserError } from '../errors.ts';
import { requireSound } from '../playbooks/library.ts';
import { kindRights, usesExec } from '../rbac/rights.ts';
import { grantFor, manifestsFor, type Subject } from '../rbac/roles.ts';
import { coversSecrets } from '../rbac/rule.ts';

interface Options {
  config?: string;
  playbooks?: string;
  remedies?: boolean;
  exec?: boolean;
  logs: boolean;
  alsoRead?: string[];
  alsoPatch?: string[];
  serviceAccount?: string;
}

const RESOURCE = /^([a-z\d-]+(\.[a-z\d.-]+)?|\*\.([a-z\d.-]+|\*))$/;

export function rbac(options: Options): number {
  const { alsoRead = [], alsoPatch = [] } = options;
  const faulty = [...alsoRead, ...alsoPatch].find((name) => !RESOURCE.test(name));
  if (faulty !== undefined) {
    throw new UserError(
      `"${faulty}" is no resource. Write configmaps, widgets.example.com or '*.example.com'.`,
    );
  }
  if (!options.remedies && (options.exec || alsoPatch.length > 0))
    throw new UserError('--exec and --also-patch give rights to remedies. Add --remedies.');

  const settings = loadSettings(options, {});
  if (options.remedies && !settings.remedies.enabled)
    throw new UserError('The configuration switches remedies off. Leave out --remedies.');
  const { library } = settings.rules;
  // A faulty playbook is off, so the roles would silently lack its kind.
  requireSound(library);
  const remedies = library.remedies.filter(
    (remedy) =>
      options.remedies &&
      !settings.remedies.disabled.includes(remedy.id) &&
      (options.exec || !usesExec(remedy)),
  );
  const grant = grantFor(library, { ...options, remedies });

  if ([...grant.read, ...grant.write].some(coversSecrets)) {
    console.error('Warning: these roles can read the data of every Secret.');
  } else if (kindRights(library).some(coversSecrets)) {
    console.error('A playbook detects on Secrets, and is blind without --also-read secrets.');
  }
  const manifests = manifestsFor(grant, 'unstick', subjectOf(options.serviceAccount));
  process.stdout.write(manifests.map((manifest) => stringify(manifest)).join('---\n'));
  return 0;
}

function subjectOf(account: string | undefined): Subject | undefined {
  if (account === undefined) return undefined;
  const [, namespace, name] = /^([a-z\d-]+)[/:]([a-z\d.-]+)$/.exec(account) ?? [];
  if (!name) throw new UserError('--service-account must be namespace/name.');
  return { kind: 'ServiceAccount', name, namespace };
}
