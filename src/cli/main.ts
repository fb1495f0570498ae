#!/usr/bin/env node
import { CommanderError } from 'commander';
import { UserError } from '../errors.ts';
import { program } from './program.ts';

const EXIT_ERROR = 2;

// A reader such as `head` may leave early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  process.exit(error.code === 'EPIPE' ? process.exitCode : EXIT_ERROR);
});

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : EXIT_ERROR;
  if (error instanceof UserError) console.error(`unstick: ${error.message}`);
  else if (!(error instanceof CommanderError)) console.error(error);
}

// Watches and sockets would keep the process alive, so it ends itself once its output is out.
process.stdout.write('', () => process.stderr.write('', () => process.exit()));
