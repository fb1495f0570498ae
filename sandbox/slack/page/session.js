/** What the chosen user can see, kept current by the server, and the way to act as them. */
import { byId } from './dom.js';

export const session = {
  user: new URLSearchParams(location.search).get('user') ?? 'U0ONCALL1',
  world: { users: [], groups: [], channels: [], messages: [] },
};

let events;

export function watchAs(user, onChange) {
  session.user = user;
  events?.close();
  events = new EventSource(`/page/events?user=${encodeURIComponent(user)}`);
  events.addEventListener('message', ({ data }) => {
    session.world = JSON.parse(data);
    byId('status').textContent = session.world.connected ? '' : 'The bot is not connected.';
    onChange();
  });
  events.addEventListener('error', () => {
    byId('status').textContent = 'The stand-in has stopped.';
  });
}

export function nameOf(id) {
  const { users, groups, channels } = session.world;
  const found = [...users, ...groups, ...channels].find((entry) => entry.id === id);
  return found?.name ?? found?.handle;
}

export function toast(text) {
  byId('toast').textContent = text;
  byId('toast').togglePopover(true);
}

/** Resolves to the server's answer, or shows what went wrong and resolves to undefined. */
export async function act(name, detail = {}) {
  try {
    const response = await fetch('/page/act', {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ act: name, user: session.user, ...detail }),
    });
    const answer = await response.json();
    if (response.ok) return answer;
    toast(answer.error);
  } catch (error) {
    toast(error.message);
  }
  return undefined;
}
