import { MAX_DEPTH, MAX_OBJECT_CHARS, MIB } from './limits.ts';

export const DUMP_COMMAND = 'kubectl get pods,nodes -A -o json > dump.json';
export const SAVE_AGAIN = `Save the dump again, for example with: ${DUMP_COMMAND}`;

/** What is wrong with a file. It never quotes the content, which may hold secrets. */
export class Fault extends Error {
  readonly line: number | undefined;

  constructor(message: string, line?: number) {
    super(message);
    this.line = line;
  }
}

/** A sound JSON or YAML file that is about something else, as a must-gather has dozens of. */
export class Unrelated extends Fault {}

export function cutShort(line: number): Fault {
  return new Fault(`the dump is cut short. ${SAVE_AGAIN}`, line);
}

export function beginningMissing(line: number): Fault {
  return new Fault(`the beginning of this document is missing. ${SAVE_AGAIN}`, line);
}

export function tooDeep(line: number): Fault {
  return pastLimit(`values nest deeper than ${MAX_DEPTH} levels`, line);
}

export function tooLarge(line: number): Fault {
  return pastLimit(`one object is larger than ${MAX_OBJECT_CHARS / MIB} MiB`, line);
}

export function pastLimit(what: string, line: number): Fault {
  return new Fault(`${what}, which is the limit. Leave that out of the dump.`, line);
}
