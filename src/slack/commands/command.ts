import type { SlackContext } from '../context.ts';
import type { Sender } from '../people.ts';
import type { Block } from '../views/blocks.ts';
import type { Paging } from '../views/lists.ts';

export interface Request {
  sender: Sender;
  /** What follows the command's name. */
  words: string[];
  paging: Paging;
}

/** A slash command. It answers the sender alone, and throws a `UserError` to say what is wrong. */
export interface Command {
  name: string;
  /** What may follow the name. */
  usage?: string;
  summary: string;
  run(request: Request, context: SlackContext): Promise<Block[]>;
}
