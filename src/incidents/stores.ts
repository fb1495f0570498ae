import { Brakes } from './brakes.ts';
import { StatusStore } from './cluster-status.ts';
import type { Database } from './redis/database.ts';
import { SilenceStore } from './silences.ts';
import { IncidentStore } from './store.ts';

/** Everything that Redis holds beside the queues. */
export interface Stores {
  database: Database;
  incidents: IncidentStore;
  silences: SilenceStore;
  brakes: Brakes;
  statuses: StatusStore;
}

export function storesIn(database: Database): Stores {
  return {
    database,
    incidents: new IncidentStore(database),
    silences: new SilenceStore(database),
    brakes: new Brakes(database),
    statuses: new StatusStore(database),
  };
}
