import type { Kind } from '../../cluster/objects/kind.ts';
import { refOf } from '../../cluster/objects/object.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import {
  because,
  type Detector,
  type Explainer,
  symptom,
  type Symptom,
} from '../../diagnosis/blocker.ts';
import { HOUR } from '../../text/duration.ts';
import { suggest } from '../../text/suggest.ts';
import { tame } from '../../text/untrusted.ts';
import { FAULT } from '../examine.ts';
import { stepsTaken } from '../expression.ts';
import { entryOf } from './form.ts';
import { judge, type Match, type Verdict } from './verdict.ts';
import type { Detecting, View, Viewed } from './view.ts';

/** For all objects in one check. Ordinary playbooks take under 30 steps an object. */
const STEPS_A_CHECK = 5_000_000;
/** An object that no check has seen waiting for this long is gone. */
const FORGET_AFTER_MS = HOUR;

export function detectorsFor(view: View): Detector[] {
  return view.playbooks.map((playbook, at) => {
    const watcher = new Watcher(view, playbook, at);
    const detect: Detector = (snapshot) => watcher.detect(snapshot);
    return Object.defineProperty(detect, 'name', { value: `playbook ${playbook.id}` });
  });
}

/** Runs one playbook's `detect`, and keeps what need not be worked out again. */
class Watcher {
  /** Each version of an object is a new `Viewed`. */
  readonly #verdicts = new WeakMap<Viewed, Verdict>();
  /** By UID, so that writes to an object which is still waiting do not restart its wait. */
  readonly #waits = new Map<string, { sinceMs: number; seenAt: number }>();
  #overspent = false;

  constructor(
    private readonly view: View,
    private readonly playbook: Detecting,
    private readonly at: number,
  ) {}

  detect(snapshot: Snapshot): Symptom[] {
    const objects = snapshot.list(this.view.kind);
    const slip = objects.length === 0 && this.playbook.file && slipIn(this.view.kind, snapshot);
    if (slip) this.#fault(snapshot, slip);

    const symptoms: Symptom[] = [];
    let faulted = false;
    const now = new Date(snapshot.now);
    const limit = stepsTaken() + STEPS_A_CHECK;
    for (const viewed of objects) {
      this.#overspent ||= stepsTaken() > limit;
      if (this.#overspent) {
        return this.#fault(
          snapshot,
          `is off until a restart: a check takes it more than ${STEPS_A_CHECK} steps. Simplify its loops`,
        );
      }
      let verdict = this.#verdicts.get(viewed);
      if (!verdict) {
        verdict = judge(this.playbook.detect, viewed.fields, now);
        if (verdict.lasts) this.#verdicts.set(viewed, verdict);
        if (!verdict.match) this.#endWait(viewed, snapshot);
      }
      const { match, fault, tooSlow } = verdict;
      if (match) symptoms.push(...this.#symptomsOf(viewed, match, snapshot));
      if (!fault || (faulted && !tooSlow)) continue;
      faulted = true;
      const ref = refOf({ kind: this.view.kind.kind, metadata: viewed.metadata });
      if (tooSlow)
        return this.#fault(snapshot, `is off, as on ${ref} its ${fault}. Simplify its loops`);
      this.#fault(snapshot, `cannot judge ${ref}, and maybe others: its ${fault}`);
    }

    for (const [uid, { seenAt }] of this.#waits) {
      if (snapshot.now - seenAt > FORGET_AFTER_MS) this.#waits.delete(uid);
    }
    return symptoms;
  }

  #symptomsOf(viewed: Viewed, match: Match, snapshot: Snapshot): Symptom[] {
    const object = this.view.objectOf(viewed, snapshot);
    if (!object) return [];
    const lastChange = viewed.lastChanges[this.at];
    let sinceMs = match.sinceMs ?? (lastChange === undefined ? snapshot.now : lastChange * 1000);
    const { uid } = object.metadata;
    if (match.sinceMs === undefined && snapshot.origin === 'live' && uid) {
      sinceMs = Math.min(sinceMs, this.#waits.get(uid)?.sinceMs ?? Infinity);
      this.#waits.set(uid, { sinceMs, seenAt: snapshot.now });
    }
    const id = entryOf(this.playbook.id);
    const { facts } = match;
    const explain: Explainer = () => because(id, facts, { root: match.group });
    return [symptom(id, object, new Date(sinceMs).toISOString(), { explain, facts })];
  }

  #endWait(viewed: Viewed, snapshot: Snapshot): void {
    if (this.#waits.size === 0) return;
    this.#waits.delete(this.view.objectOf(viewed, snapshot)?.metadata.uid ?? '');
  }

  #fault(snapshot: Snapshot, what: string): Symptom[] {
    const { id, file } = this.playbook;
    snapshot.noteBlindSpot(
      FAULT + id,
      tame(`Playbook ${id}${file ? ` (${file})` : ''} ${what}.`, 600),
    );
    return [];
  }
}

/** A cluster without the kind is normal in a fleet. A cluster with nearly that kind is a slip. */
function slipIn({ group, kind }: Kind, snapshot: Snapshot): string | undefined {
  const isBuiltIn = (name: string): boolean => !name.includes('.');
  const near = snapshot
    .resources()
    .filter((other) => other.group === group || (isBuiltIn(group) && isBuiltIn(other.group)));
  if (near.some((other) => other.kind === kind && other.group === group)) return undefined;

  const typed = kind.toLowerCase();
  const names = near.map((other) => other.kind);
  // A dump may well hold Machines and leave out MachineSets.
  const misspelt = snapshot.origin === 'live' ? suggest(kind, names) : undefined;
  const meant =
    near.find((other) => other.kind.toLowerCase() === typed || other.plural === typed) ??
    near.find((other) => other.kind === misspelt);
  if (!meant) return undefined;
  const where = meant.group === group ? '' : `, in the group ${meant.group || 'v1'}`;
  return `detects ${kind}, which the cluster does not have. It has ${meant.kind}${where}`;
}
