import { drawBlocks } from './blocks.js';
import { byId, el, showList } from './dom.js';
import { drawMessage } from './message.js';
import { showModal } from './modal.js';
import { act, nameOf, session, toast, watchAs } from './session.js';

const HOME = 'home';
const NEAR_END_PX = 60;

// A permalink opens its channel, with the message beside it.
const [, linkedChannel, seconds, micros] =
  /^\/archives\/(\w+)\/p(\d+)(\d{6})$/.exec(location.pathname) ?? [];
let place = linkedChannel ?? 'C0ALERTS';
let thread = seconds && `${seconds}.${micros}`;

function goTo(id) {
  place = id;
  thread = undefined;
  draw();
  byId('feed').scrollTop = id === HOME ? 0 : byId('feed').scrollHeight;
  if (id === HOME) void act('openHome');
}

function openThread(ts) {
  thread = ts;
  draw();
}

function draw() {
  const { users, channels, modal } = session.world;
  const people = users.filter((user) => !user.is_bot);
  showList(byId('user'), people, (user) => el('option', { value: user.id }, user.real_name));
  byId('user').value = session.user;

  const places = [
    ...channels.map(({ id, name, is_private }) => ({
      id,
      label: (is_private ? '🔒 ' : '# ') + name,
    })),
    { id: HOME, label: 'App Home' },
  ].map((entry) => ({ ...entry, current: entry.id === place }));
  showList(byId('places'), places, ({ id, label, current }) =>
    el('button', { ariaCurrent: String(current), onclick: () => goTo(id) }, label),
  );
  byId('title').textContent = places.find(({ current }) => current)?.label;
  byId('composer').hidden = place === HOME;

  if (place === HOME) drawHome();
  else drawChannel();
  drawThread();
  showModal(modal);
}

function drawHome() {
  const { home } = session.world;
  showList(byId('feed'), home ? [home] : [], (view) =>
    el('div.home', {}, drawBlocks(view.blocks, view.id)),
  );
}

function drawChannel() {
  const shown = session.world.messages
    .filter(({ channel, thread_ts, subtype }) => channel === place && (!thread_ts || subtype))
    .map((message) => ({ ...message, threadLink: threadLink(message) }));
  showMessages(byId('feed'), shown);
}

function threadLink({ ts, thread_ts }) {
  if (thread_ts) return 'Replied to a thread';
  const count = session.world.messages.filter((message) => message.thread_ts === ts).length;
  return count > 0 && `${count} ${count === 1 ? 'reply' : 'replies'}`;
}

function drawThread() {
  const { messages } = session.world;
  const shown = thread ? messages.filter((m) => m.ts === thread || m.thread_ts === thread) : [];
  byId('thread').hidden = shown.length === 0;
  showMessages(byId('replies'), shown);
}

/** Follows new messages, unless the reader has scrolled up. */
function showMessages(list, messages) {
  const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < NEAR_END_PX;
  showList(list, messages, (message) => drawMessage(message, openThread));
  if (atEnd) list.scrollTop = list.scrollHeight;
}

byId('user').addEventListener('change', ({ target }) => {
  watchAs(target.value, draw);
  if (place === HOME) void act('openHome');
});

byId('close-thread').addEventListener('click', () => openThread(undefined));

byId('composer').addEventListener('submit', (event) => {
  event.preventDefault();
  const text = byId('command').value.trim();
  if (!/^\/unstick(\s|$)/.test(text)) {
    toast(`Only /unstick commands can be sent to #${nameOf(place)}. Try /unstick help.`);
    return;
  }
  byId('command').value = '';
  byId('feed').scrollTop = byId('feed').scrollHeight;
  void act('slash', { channel: place, text });
});

watchAs(session.user, draw);
