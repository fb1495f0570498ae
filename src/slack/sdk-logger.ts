import { type Logger, LogLevel } from '@slack/web-api';
import type { Log } from '../log.ts';

/** Puts the Slack libraries' warnings in the bot's log. Their debug lines hold tokens, and are dropped. */
export function sdkLogger(log: Log): Logger {
  const ignore = (): void => {};
  const warn = (first: unknown): void =>
    log.warn({ error: first }, 'The Slack client reported a problem');
  return {
    debug: ignore,
    info: ignore,
    warn,
    error: warn,
    setLevel: ignore,
    setName: ignore,
    getLevel: () => LogLevel.WARN,
  };
}
