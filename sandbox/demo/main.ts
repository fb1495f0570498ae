/** `npm run demo`. Every program that it starts ends with this process, however that ends. */
import { whyUnavailable } from '../programs/index.ts';
import { startLocalSlack } from '../slack/index.ts';
import { runLive } from './live.ts';
import { showRecorded } from './recorded.ts';

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(0));

const slack = await startLocalSlack();
const unavailable = whyUnavailable();
if (unavailable) {
  console.log(
    `There is no control plane to run, so the demo shows recorded incidents, read-only.\n${unavailable}`,
  );
  await showRecorded(slack);
} else {
  await runLive(slack, process.argv.slice(2));
}
console.log(`\nOpen ${slack.pageUrl}\nIt is a local stand-in for Slack. Ctrl-C stops everything.`);
