// The connection to the sandbox: the current person's picture of the workspace, and what they do.

import { toast } from "./dom.js";

export const world = { me: null, online: false };
let socket;

export function watch(user, onChange) {
  socket?.close();
  const mine = (socket = new WebSocket(`ws://${location.host}/page/live?user=${encodeURIComponent(user)}`));
  mine.onmessage = ({ data }) => {
    if (socket !== mine) return;
    Object.assign(world, JSON.parse(data), { online: true });
    onChange();
  };
  mine.onclose = () => {
    if (socket !== mine) return;
    world.online = false;
    if (world.me) onChange();
    setTimeout(() => socket === mine && watch(user, onChange), 1500);
  };
}

// Returns the sandbox's answer, or shows why there is none and returns null.
export async function act(deed) {
  try {
    const response = await fetch("/page/do", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ user: world.me, ...deed }),
    });
    const answer = response.ok ? await response.json() : { error: await response.text() };
    if (!answer.error) return answer;
    toast(answer.error);
  } catch {
    toast("The sandbox is not running.");
  }
  return null;
}

export const nameOf = (user) => world.users[user]?.name ?? user;
export const people = () => Object.keys(world.users).filter((user) => user !== world.bot);

// Asks the page to show a channel, and in it a thread and a message.
export const go = (place) => dispatchEvent(new CustomEvent("go", { detail: place }));

export function placeOf(url) {
  const [, channel, seconds, micro] = url.pathname.match(/^\/archives\/(\w+)(?:\/p(\d+)(\d{6}))?$/) ?? [];
  if (url.origin !== location.origin || !channel) return null;
  const ts = seconds && `${seconds}.${micro}`;
  return { channel, thread: url.searchParams.get("thread_ts") ?? ts, highlight: ts };
}

export const pathOf = (channel, ts) => `/archives/${channel}${ts ? `/p${ts.replace(".", "")}` : ""}`;

export const isSafeLink = (href) => /^(https?|mailto|tel):/i.test(href) && URL.canParse(href);

export function follow(href) {
  if (!isSafeLink(href)) return;
  const place = placeOf(new URL(href));
  if (place) go(place);
  else open(href, "_blank", "noopener,noreferrer");
}
