/** The moments in an incident's life, and the faults that can strike at them. */
import { setTimeout as sleep } from 'node:timers/promises';
import { DROP, refusal } from './proxy.ts';

const calls = (method, text) => (request, name) =>
  request.url === `/api/${method}` && request.body.includes(name) && text.test(request.body);
const patches = (isDry, mode) => (request, name) =>
  request.method === 'PATCH' &&
  request.url.includes(name) &&
  request.url.includes('dryRun') === isDry &&
  request.body.includes(`"value":"${mode}"`);
const leaves = (reason) => (request, name) =>
  request.method === 'POST' && request.body.includes(reason) && request.body.includes(name);

/** By phase, the requests that the bot sends. A fault strikes before or after the server acts on one. */
export const STEPS = {
  posting: {
    card: calls('chat.postMessage', /"key":"card:/),
    evidence: calls('chat.postMessage', /"key":"evidence:/),
    offer: calls('chat.update', /Dry run passed/),
  },
  approving: {
    membership: (request) => request.url === '/api/usergroups.users.list',
    'approved card': calls('chat.update', /Approved by/),
  },
  applying: {
    'fresh read': (request) => request.url.includes('/configmaps?limit='),
    'dry run': patches(true, 'open'),
    write: patches(false, 'open'),
    event: leaves('RemedyApplied'),
  },
  restoring: {
    'restore dry run': patches(true, 'shut'),
    'restore write': patches(false, 'shut'),
    'restore event': leaves('RemedyRestored'),
  },
  resolving: { 'resolved card': calls('chat.update', /✅ Resolved/) },
};

const OUTAGE_MS = 2500;
/** Longer than a job's lock, and than the time it takes to notice that the lock has run out. */
const PAUSE_MS = 17_000;

const onWatches = (how) => (rig) => {
  for (const { api } of rig.replicas) api[how]();
};

/** For a while, the API server answers the matching requests so, and every watch must ask again. */
const refusing =
  (status, matches = () => true) =>
  (rig, _, later) => {
    const isRefused = (request) => request.context && matches(request);
    const lift = rig.rules.add(isRefused, {
      before: () => refusal(status, { 'retry-after': '1' }),
    });
    onWatches('resetWatches')(rig);
    later(sleep(OUTAGE_MS).then(lift));
  };

/**
 * Each gets the rig, the request at which it strikes, and `later` for the recovery, which goes on in
 * the background. What it returns is the proxy's verdict on the request.
 */
export const FAULTS = {
  async SIGKILL(_, { replica }, later) {
    await replica.kill();
    later(replica.start());
    return DROP;
  },
  async 'SIGKILL of every replica'({ replicas }, _, later) {
    await Promise.all(replicas.map((replica) => replica.kill()));
    later(Promise.all(replicas.map((replica) => replica.start())));
    return DROP;
  },
  SIGSTOP(_, { replica }, later) {
    replica.pause();
    later(sleep(PAUSE_MS).then(replica.resume));
  },

  'Redis restarted': ({ redis }, _, later) =>
    new Promise((isDown) => later(redis.restart(() => (isDown(), sleep(OUTAGE_MS))))),
  'Redis lost': ({ redis }) => redis.lose(),
  'Redis failed over': ({ redis }, _, later) => later(redis.failOver()),

  'connection dropped': () => DROP,
  'answered 500': () => refusal(500),
  'answered 429': (_, { status }) => (status ? DROP : refusal(429, { 'retry-after': '1' })),

  'API server restarted': ({ cluster }, _, later) =>
    new Promise((isDown) => later(cluster.restartApiServer(async () => isDown()))),
  'API throttling': refusing(429),
  'token expired': refusing(401),
  'kind forbidden': refusing(403, ({ url }) => url.includes('/configmaps?')),
  'watches reset': onWatches('resetWatches'),
  'watches expired': onWatches('expireWatches'),
  'watches stalled': (_, { replica }, later) => {
    replica.api.stallWatches();
    later(sleep(PAUSE_MS).then(() => replica.api.resetWatches()));
  },

  'Slack sockets dropped': ({ slack }) => slack.faults.dropSockets(),
  'card deleted'(rig, { gate }, later) {
    for (const card of gate.cards()) rig.slack.faults.deleteMessage(card);
    later(sleep(OUTAGE_MS).then(rig.ageCards));
  },
};
