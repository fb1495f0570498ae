import { SECOND } from '../../text/duration.ts';

const QUIET_MS = SECOND;
const REDRAW_MS = 100;
const CLEAR_LINE = '\r\u001B[K';

/** One line on a terminal's standard error, shown only once a read has taken a while. */
export class Progress {
  #nextAt = Date.now() + QUIET_MS;
  #shown = false;

  show(text: string): void {
    if (!process.stderr.isTTY || Date.now() < this.#nextAt) return;
    this.#nextAt = Date.now() + REDRAW_MS;
    this.#shown = true;
    process.stderr.write(`${CLEAR_LINE}${text}…`);
  }

  end(): void {
    if (this.#shown) process.stderr.write(CLEAR_LINE);
  }
}
