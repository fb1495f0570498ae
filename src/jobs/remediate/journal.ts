import { randomUUID } from 'node:crypto';
import {
  type Action,
  approverIds,
  type Entry,
  type Incident,
  isActive,
  note,
  type Run,
} from '../../incidents/incident.ts';
import type { ClusterContext } from '../context.ts';

/** Another worker has the run now, so this one must stop. */
export class Superseded extends Error {}

export type Say = (action: Action, text: string, more?: Pick<Entry, 'lines' | 'quiet'>) => void;

/** A worker's hold on a run. Each step is stored before it is taken, and only while the hold lasts. */
export class Journal {
  private constructor(
    public incident: Incident,
    public run: Run,
    private readonly context: ClusterContext,
  ) {}

  /** Takes a run over from whoever had it. Undefined if it has ended. */
  static async claim(
    incidentId: string,
    runId: string,
    context: ClusterContext,
  ): Promise<Journal | undefined> {
    const claimed = await context.incidents.update(incidentId, ({ runs }) => {
      const run = runs.find((one) => one.id === runId && isActive(one));
      return run && Object.assign(run, { state: 'applying', worker: randomUUID() });
    });
    context.queues.notify();
    return claimed?.result && new Journal(claimed.incident, claimed.result, context);
  }

  /** Throws unless the hold still lasts. */
  confirm(): Promise<void> {
    return this.record(() => {});
  }

  async record(change: (run: Run, say: Say, incident: Incident) => void): Promise<void> {
    const updated = await this.context.incidents.update(this.incident.id, (incident) => {
      const run = incident.runs.find(
        ({ id, worker }) => id === this.run.id && worker === this.run.worker,
      );
      if (!run) throw new Superseded();
      const say: Say = (action, text, more) =>
        note(incident, Date.now(), action, text, { by: approverIds(run), ...more });
      change(run, say, incident);
      return run;
    });
    if (!updated) throw new Superseded();
    this.incident = updated.incident;
    this.run = updated.result;
  }
}
