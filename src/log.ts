import { destination, type Logger, pino, stdTimeFunctions } from 'pino';
import { messageOf } from './errors.ts';
import { tame } from './text/untrusted.ts';

export type Log = Logger;

/** JSON lines on standard output. */
export function createLog(level = 'info'): Log {
  return pino(
    {
      level,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      // Only the message: clients hang requests, and so tokens, on their errors.
      serializers: { error: (error: unknown) => tame(messageOf(error), 500) },
    },
    destination({ sync: true }),
  );
}
