import { withoutNoise } from '../../text/gist.ts';
import { tame } from '../../text/untrusted.ts';

/** A playbook cuts a longer value at its end, which is where a provider's error has its cause. */
const GIST_LIMIT = 300;
/** A cloud's whole HTTP response fits in this. */
const MESSAGE_LIMIT = 8000;
const RESPONSE_FIELD = /"(code|message)": ?"((?:[^"\\]|\\.)+)"/g;
const WRAPPER = /\b(fail(ed|ure)|err(or)?|unable)\b/i;

/** What matters in a long error: a cloud's own answer, or else the innermost of Go's wrapped errors. */
export function gistOf(message: string): string {
  if (message.length <= GIST_LIMIT) return message;
  // Credentials are recognised by what stands before them, so they go before anything is cut.
  const whole = tame(message, MESSAGE_LIMIT);
  const fields = [...whole.matchAll(RESPONSE_FIELD)];
  if (fields.some(([, name]) => name === 'message')) {
    return [...new Set(fields.map(([, , value]) => value))].join(': ');
  }
  const parts = withoutNoise(whole).split(': ');
  while (parts.length > 1 && parts.join(': ').length > GIST_LIMIT && WRAPPER.test(parts[0] ?? '')) {
    parts.shift();
  }
  return parts.join(': ');
}
