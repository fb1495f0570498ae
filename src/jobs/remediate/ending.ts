/** How a run's end is recorded and told. */
import { madeWrites, type Run } from '../../incidents/incident.ts';
import { refOfTarget } from '../../remedies/writes/write.ts';
import { plural } from '../../text/phrases.ts';
import type { Journal } from './journal.ts';

export function conclude(journal: Journal): Promise<void> {
  return journal.record((run, say, incident) => {
    run.appliedAt = Date.now();
    const undone = incident.runs.find(({ id }) => id === run.undoes);
    if (run.undoes) {
      run.state = 'undone';
      if (undone) Object.assign(undone, { state: 'undone', undoable: false, temporary: undefined });
      return say('undone', `Undone: ${run.title}.`);
    }
    // A check may have seen the incident clear while the last writes were being made.
    run.state = {
      open: 'watching' as const,
      resolved: 'fixed' as const,
      merged: 'not-fixed' as const,
      ignored: 'not-fixed' as const,
    }[incident.state];
    say(
      'applied',
      `Applied: ${run.title}.${run.state === 'watching' ? ' Watching whether it clears.' : ''}`,
    );
  });
}

export function abandon(journal: Journal, reason: string): Promise<void> {
  return journal.record((run, say) => {
    const isUntouched = run.writes.every(({ state }) => state === 'planned');
    const sentence = /[.!?]$/.test(reason) ? reason : `${reason}.`;
    run.state = isUntouched ? 'refused' : 'failed';
    run.detail = `${sentence} ${isUntouched ? 'Nothing was written.' : progressOf(run)}`;
    if (madeWrites(run).length === 0) delete run.temporary;
    say(
      run.state,
      `${isUntouched ? 'Refused' : 'Stopped'}: ${run.undoes ? 'undo of ' : ''}${run.title}. ${run.detail}`,
    );
  });
}

function progressOf(run: Run): string {
  const made = madeWrites(run).length;
  const open = run.writes.find(({ state }) => state === 'intended')?.write;
  return [
    made > 0 && `${made} of ${plural(run.writes.length, 'write')} went through.`,
    open &&
      `Whether the write to ${refOfTarget(open.target)} was made is unknown, so it is not repeated.`,
  ]
    .filter(Boolean)
    .join(' ');
}
