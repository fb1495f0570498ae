import { messageOf } from '../../errors.ts';

/** One thing that was checked. A failure stops the bot from working; a warning limits it. */
export interface Result {
  result: 'ok' | 'note' | 'warning' | 'failed';
  text: string;
  fix?: string;
}

export const ok = (text: string): Result => ({ result: 'ok', text });
export const note = (text: string, fix?: string): Result => ({ result: 'note', text, fix });
export const warning = (text: string, fix: string): Result => ({ result: 'warning', text, fix });
export const failed = (text: string, fix?: string): Result => ({ result: 'failed', text, fix });

/** One check's error must not hide the others. The errors that `serve` gives hold their own fix. */
export async function attempt(check: () => Promise<Result | Result[]>): Promise<Result[]> {
  try {
    return [await check()].flat();
  } catch (error) {
    return [failed(messageOf(error))];
  }
}
