import { fileURLToPath } from 'node:url';
import type { Kind } from '../cluster/objects/kind.ts';
import { faultAt, parseYamlFile, type Path, readYamlDocuments } from '../text/yaml-file.ts';
import type { Detector } from '../diagnosis/blocker.ts';
import { families } from '../diagnosis/families.ts';
import { messageOf, UserError } from '../errors.ts';
import { remedies } from '../remedies/registry.ts';
import type { Remedy } from '../remedies/remedy.ts';
import { detectorsFor } from './declared/detector.ts';
import { remediesOf } from './declared/remedy.ts';
import { viewsFor } from './declared/view.ts';
import { playbookFilesIn } from './folder.ts';
import type { Playbook } from './playbook.ts';
import type { CauseEntry, SymptomEntry } from './schema.ts';
import { extension, type PlaybookSettings } from './settings.ts';
import { hasKey, Shelf } from './shelf.ts';

export const BUILT_IN_FOLDER = fileURLToPath(new URL('../../playbooks', import.meta.url));

export type InPlaybook<T> = T & { playbook: Playbook };

/** The playbooks, and all that follows from them. */
export class Library {
  readonly detectors: readonly Detector[];
  /** Views of objects that playbooks need beyond the registered kinds. */
  readonly kinds: readonly Kind[];
  /** The built-in ones, and those that playbooks declare. */
  readonly remedies: readonly Remedy[];
  readonly #symptoms: Map<string, InPlaybook<SymptomEntry>>;
  readonly #causes: Map<string, InPlaybook<CauseEntry>>;

  constructor(
    /** Those that are switched off too. */
    readonly playbooks: readonly Playbook[],
    /** What a faulty expression has cost, by playbook. Each check notes these as blind spots. */
    readonly faults: ReadonlyMap<string, string> = new Map(),
  ) {
    const views = viewsFor(playbooks.filter(({ enabled }) => enabled));
    this.kinds = views.map(({ kind }) => kind);
    this.detectors = [
      ...families.flatMap(({ detectors }) => detectors),
      ...views.flatMap(detectorsFor),
    ];
    this.remedies = [...remedies, ...playbooks.flatMap(remediesOf)];
    this.#symptoms = index(playbooks, ({ symptoms }) => symptoms);
    this.#causes = index(playbooks, ({ causes }) => causes);
  }

  symptom(id: string): InPlaybook<SymptomEntry> {
    return required(this.#symptoms, id);
  }

  cause(id: string): InPlaybook<CauseEntry> {
    return required(this.#causes, id);
  }

  /** Undefined when, say, a stored plan outlives the playbook that declared its remedy. */
  remedy(id: string): Remedy | undefined {
    return this.remedies.find((remedy) => remedy.id === id);
  }
}

function index<T>(
  playbooks: readonly Playbook[],
  entriesOf: (playbook: Playbook) => Record<string, T>,
): Map<string, InPlaybook<T>> {
  const entries = new Map<string, InPlaybook<T>>();
  for (const playbook of playbooks) {
    for (const [id, entry] of Object.entries(entriesOf(playbook))) {
      if (entries.has(id)) throw new Error(`Two playbooks have an entry named ${id}.`);
      entries.set(id, { ...entry, playbook });
    }
  }
  return entries;
}

function required<T>(entries: Map<string, T>, id: string): T {
  const entry = entries.get(id);
  if (!entry) throw new Error(`No playbook has an entry named ${id}.`);
  return entry;
}

export interface LibraryOptions {
  /** A team's own playbooks: a folder, or one file. */
  folder?: string;
  /** From the configuration file. They come after the folder's `extends` files. */
  settings?: PlaybookSettings;
  /** Words a fault at a place in that file. */
  fault?: (path: Path, message: string) => string;
}

/** Throws one error that names every faulty file. */
export function loadLibrary(options: LibraryOptions = {}): Library {
  const { folder, settings = {}, fault = (_, message): string => message } = options;
  const shelf = new Shelf(remedies.map(({ id }) => id));
  for (const file of playbookFilesIn(BUILT_IN_FOLDER).flatMap(readYamlDocuments)) {
    shelf.addBuiltIn(file);
  }

  const errors: string[] = [];
  const each = <T, R>(items: readonly T[], work: (item: T) => R): R[] =>
    items.flatMap((item) => {
      try {
        return [work(item)];
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        errors.push(messageOf(error));
        return [];
      }
    });

  const files = each(folder === undefined ? [] : playbookFilesIn(folder), readYamlDocuments).flat();
  const extensions = files.filter((file) => hasKey(file, 'extends'));
  const own = files.filter((file) => !extensions.includes(file));
  each(own, (file) => shelf.addOwn(file));
  each(extensions, (file) => {
    const { extends: id, ...adjustment } = parseYamlFile(file, extension);
    shelf.adjust(id, adjustment, (path, message) => faultAt(file, path, message), ['extends']);
  });
  each(Object.entries(settings), ([id, adjustment]) =>
    shelf.adjust(id, adjustment, (path, message) => fault(['playbooks', id, ...path], message)),
  );

  if (errors.length > 0) throw new UserError([...errors, ...shelf.faults.values()].join('\n'));
  return new Library([...shelf.playbooks.values()], shelf.faults);
}

/** For commands that cannot go on without a playbook whose expressions are faulty. */
export function requireSound({ faults }: Library): void {
  if (faults.size > 0) throw new UserError([...faults.values()].join('\n'));
}
