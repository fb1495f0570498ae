import { tooLarge } from './fault.ts';
import { MAX_OBJECT_CHARS } from './limits.ts';

/** Text that is parsed in one go: an object, or a list's fields before or after its items. */
export class Piece {
  readonly line: number;
  text = '';

  constructor(line: number) {
    this.line = line;
  }

  append(text: string): void {
    this.text += text;
    if (this.text.length > MAX_OBJECT_CHARS) throw tooLarge(this.line);
  }

  lineAt(offset: number): number {
    return this.line + this.text.slice(0, offset).split('\n').length - 1;
  }
}
