import { faultAt, parseYamlFile, type Path, type YamlFile } from '../text/yaml-file.ts';
import { UserError } from '../errors.ts';
import { didYouMean } from '../text/suggest.ts';
import { playbookFrom, sitesOfDeclared, TEXT_VARIABLES } from './declared/form.ts';
import { faultInDeclared } from './declared/impossible.ts';
import { declaredPlaybook } from './declared/schema.ts';
import { adjusted, type Playbook, unadjusted } from './playbook.ts';
import { builtInPlaybook } from './schema.ts';
import type { Adjustment } from './settings.ts';
import { COMMON_VARIABLES, faultIn, type Site, sitesOfSteps, using } from './sites.ts';

/** Words a fault at a path within a file or the configuration. */
type Blame = (path: Path, message: string) => string;

/**
 * Collects playbooks and the changes to them. A file of the wrong shape is an error. A faulty
 * expression costs only its playbook, and is kept in `faults`.
 */
export class Shelf {
  readonly playbooks = new Map<string, Playbook>();
  /** By playbook id. */
  readonly faults = new Map<string, string>();
  readonly #broken = new Set<string>();
  readonly #remedyIds: Set<string>;

  constructor(private readonly builtInRemedyIds: readonly string[]) {
    this.#remedyIds = new Set(builtInRemedyIds);
  }

  /** The tests check these expressions, so that each start need not. */
  addBuiltIn(file: YamlFile): void {
    const playbook = hasKey(file, 'detect')
      ? playbookFrom(parseYamlFile(file, declaredPlaybook))
      : unadjusted(parseYamlFile(file, builtInPlaybook));
    this.#add(playbook, file);
    for (const { id } of playbook.declaredRemedies) this.#remedyIds.add(id);
  }

  addOwn(file: YamlFile): void {
    const declared = parseYamlFile(file, declaredPlaybook);
    const playbook = { ...playbookFrom(declared), file: file.path };
    this.#add(playbook, file);
    for (const [at, remedy] of declared.remedies.entries()) {
      const fault = typeof remedy === 'string' ? this.#checkNamed(remedy) : this.#claim(remedy.id);
      if (fault) throw new UserError(faultAt(file, ['remedies', at], fault));
    }

    const faults = faultsOf(sitesOfDeclared(declared), playbook, (path, message) =>
      faultAt(file, path, message),
    );
    if (faults === '') return;
    playbook.enabled = false;
    this.#broken.add(playbook.id);
    this.faults.set(playbook.id, `Playbook ${playbook.id} is off. ${faults}`);
  }

  adjust(id: string, adjustment: Adjustment, blame: Blame, idAt: Path = []): void {
    const playbook = this.playbooks.get(id);
    if (!playbook) {
      const hint = didYouMean(id, this.playbooks.keys()) || ' See `unstick playbooks list`.';
      throw new UserError(blame(idAt, `names no playbook.${hint}`));
    }
    // Switching a faulty playbook off is a way to stop hearing of it.
    if (adjustment.enabled === false) this.faults.delete(id);
    const variables = playbook.detect ? TEXT_VARIABLES : COMMON_VARIABLES;
    const sites = using(variables, sitesOfSteps(['steps'], adjustment.steps ?? []));
    const faults = faultsOf(sites, playbook, blame);
    if (faults) this.faults.set(`${id} steps`, `The steps added to ${id} are left out. ${faults}`);
    const steps = faults ? [] : adjustment.steps;
    const enabled = this.#broken.has(id) ? false : adjustment.enabled;
    this.playbooks.set(id, adjusted(playbook, { ...adjustment, enabled, steps }));
  }

  #add(playbook: Playbook, file: YamlFile): void {
    const other = this.playbooks.get(playbook.id);
    if (other) {
      const fault = other.file
        ? `is also used in ${other.file}. Give each playbook its own.`
        : `is that of a built-in playbook. Choose another, or change that one with "extends: ${other.id}".`;
      throw new UserError(faultAt(file, ['id'], fault));
    }
    this.playbooks.set(playbook.id, playbook);
  }

  #checkNamed(id: string): string | undefined {
    if (this.builtInRemedyIds.includes(id)) return undefined;
    const hint = didYouMean(id, this.builtInRemedyIds) || ' Declare a patch instead.';
    return `names no built-in remedy.${hint}`;
  }

  #claim(id: string): string | undefined {
    if (this.#remedyIds.has(id)) return `has the id ${id}, as another remedy does. Choose another.`;
    this.#remedyIds.add(id);
    return undefined;
  }
}

function faultsOf(sites: readonly Site[], { detect }: Playbook, blame: Blame): string {
  const lines = sites.flatMap((site) => {
    const fault = faultIn(site) ?? (detect && faultInDeclared(site, detect));
    return fault ? blame(site.path, fault) : [];
  });
  return lines.join('\n');
}

export function hasKey({ content }: YamlFile, key: string): boolean {
  return typeof content === 'object' && content !== null && key in content;
}
