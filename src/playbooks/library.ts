import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Kind } from '../cluster/objects/kind.ts';
import { parseYamlFile, readYamlFile } from '../config/yaml-file.ts';
import type { Detector } from '../diagnosis/blocker.ts';
import { families } from '../diagnosis/families.ts';
import { builtInPlaybook, type CauseEntry, type Playbook, type SymptomEntry } from './schema.ts';
import type { PlaybookSettings } from './settings.ts';

const BUILT_IN = fileURLToPath(new URL('../../playbooks', import.meta.url));

export type InPlaybook<T> = T & { playbook: Playbook };

/** The playbooks in force. */
export class Library {
  readonly detectors: readonly Detector[] = families.flatMap(({ detectors }) => detectors);
  /** Views of objects that playbooks need beyond the registered kinds. */
  readonly kinds: readonly Kind[] = [];
  readonly #symptoms: Map<string, InPlaybook<SymptomEntry>>;
  readonly #causes: Map<string, InPlaybook<CauseEntry>>;

  constructor(readonly playbooks: readonly Playbook[]) {
    this.#symptoms = index(playbooks, ({ symptoms }) => symptoms);
    this.#causes = index(playbooks, ({ causes }) => causes);
  }

  symptom(id: string): InPlaybook<SymptomEntry> {
    return required(this.#symptoms, id);
  }

  cause(id: string): InPlaybook<CauseEntry> {
    return required(this.#causes, id);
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
  /** A team's own playbooks. */
  folder?: string;
  settings?: PlaybookSettings;
}

export function loadLibrary(_options: LibraryOptions = {}): Library {
  const files = readdirSync(BUILT_IN).filter((name) => name.endsWith('.yaml'));
  return new Library(
    files.map((name) => parseYamlFile(readYamlFile(join(BUILT_IN, name)), builtInPlaybook)),
  );
}
