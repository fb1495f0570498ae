import type { StagedIncident } from './incident.ts';
import { openshiftUpgrade } from './openshift-upgrade.ts';

export type { StagedIncident } from './incident.ts';

export const incidents: StagedIncident[] = [openshiftUpgrade];
