const DAY_MS = 86_400_000;
const UNITS = [
  ['day', DAY_MS],
  ['hour', 3_600_000],
  ['minute', 60_000],
];

const STYLES = new Map([
  ['date', { dateStyle: 'long' }],
  ['date_short', { dateStyle: 'medium' }],
  ['date_long', { dateStyle: 'full' }],
  ['time', { timeStyle: 'short' }],
  ['time_secs', { timeStyle: 'medium' }],
]);

const relative = new Intl.RelativeTimeFormat('en', { numeric: 'auto' });
const midnight = (date) => new Date(date).setHours(0, 0, 0, 0);

/** Fills in the tokens of a `<!date>`, in the reader's time zone. Undefined if it is malformed. */
export function formatDate(seconds, format) {
  const date = new Date(Number(seconds) * 1000);
  if (!format || Number.isNaN(date.getTime())) return undefined;
  return format.replace(/\{(\w+)\}/g, (token, name) => formatToken(date, name) ?? token);
}

function formatToken(date, name) {
  if (name === 'date_num') return date.toLocaleDateString('sv');
  if (name === 'ago') {
    const offset = date - Date.now();
    const [unit, ms] = UNITS.find(([, size]) => Math.abs(offset) >= size) ?? ['second', 1000];
    return relative.format(Math.trunc(offset / ms), unit);
  }
  const days = Math.round((midnight(date) - midnight(Date.now())) / DAY_MS);
  if (name.endsWith('_pretty') && Math.abs(days) <= 1) return relative.format(days, 'day');
  const style = STYLES.get(name.replace(/_pretty$/, ''));
  return style && date.toLocaleString('en', style);
}
