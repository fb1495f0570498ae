export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS: Record<string, number> = {
  ms: 1,
  s: SECOND,
  sec: SECOND,
  second: SECOND,
  m: MINUTE,
  min: MINUTE,
  minute: MINUTE,
  h: HOUR,
  hr: HOUR,
  hour: HOUR,
  d: DAY,
  day: DAY,
  w: 7 * DAY,
  week: 7 * DAY,
};

/** Reads `90s`, `1h30m` or `2 hours` as milliseconds. A number without a unit could mean anything. */
export function parseDuration(text: string): number | undefined {
  const compact = text.toLowerCase().replaceAll(' ', '');
  if (compact === '0') return 0;
  if (!/^(\d{1,9}(\.\d{1,9})?[a-z]+)+$/.test(compact)) return undefined;
  let total = 0;
  for (const [, amount, unit = ''] of compact.matchAll(/([\d.]+)([a-z]+)/g)) {
    const name = unit.length > 2 ? unit.replace(/s$/, '') : unit;
    if (!Object.hasOwn(UNITS, name)) return undefined;
    total += Number(amount) * (UNITS[name] ?? 0);
  }
  return Math.round(total);
}

/** One unit, rounded down: `45 s`, `12 min`, `3 h`, `5 d`. */
export function formatDuration(ms: number): string {
  if (ms < MINUTE) return `${Math.max(0, Math.floor(ms / SECOND))} s`;
  if (ms < 2 * HOUR) return `${Math.floor(ms / MINUTE)} min`;
  if (ms < 2 * DAY) return `${Math.floor(ms / HOUR)} h`;
  return `${Math.floor(ms / DAY)} d`;
}
