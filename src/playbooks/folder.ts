import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UserError } from '../errors.ts';

const YAML_NAME = /\.(ya?ml|json)$/i;
/** Kustomize's own file lies beside the playbooks that it makes a ConfigMap of. */
const NOT_A_PLAYBOOK = /^(\.|kustomization\.)|\.schema\.json$/i;

/**
 * The playbook files in and below a folder, in order of name. A mounted ConfigMap holds each file
 * twice: in a folder whose name starts with `..`, and as a link to it.
 */
export function playbookFilesIn(folder: string): string[] {
  const seen = new Set<string>();
  const walk = (path: string, named: boolean): string[] => {
    const isWanted = named || YAML_NAME.test(path);
    const stats = statSync(path, { throwIfNoEntry: isWanted });
    if (!stats || (!isWanted && !stats.isDirectory())) return [];
    const real = realpathSync(path);
    if (seen.has(real)) return [];
    seen.add(real);
    if (!stats.isDirectory()) return [path];
    const names = readdirSync(path).filter((name) => !NOT_A_PLAYBOOK.test(name));
    return names.sort().flatMap((name) => walk(join(path, name), false));
  };
  try {
    return walk(folder, true);
  } catch (error) {
    throw new UserError(`Cannot read the playbooks in ${folder}: ${messageOf(error)}`);
  }
}
