import type { Context } from '../jobs/context.ts';
import type { Asker } from '../jobs/questions.ts';
import type { Placements } from './delivery/placements.ts';
import type { People } from './people.ts';
import type { Workspace } from './web.ts';

export interface SlackContext extends Context {
  workspace: Workspace;
  people: People;
  asker: Asker;
  placements: Placements;
}
