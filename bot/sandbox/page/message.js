// One message, with its reactions, its thread's summary and its toolbar.

import { drawBlock } from "./blocks.js";
import { el, fill, icon, iconButton, toast } from "./dom.js";
import { asTyped, clock, mrkdwn, withEmoji } from "./mrkdwn.js";
import { confirmed, matching, menu, picker } from "./popups.js";
import { act, go, nameOf, pathOf, people, world } from "./session.js";

const QUICK_REACTIONS = ["white_check_mark", "eyes"];
const AVATAR_COLOURS = 6;

export const dateOf = (ts) => new Date(ts * 1000);

export function avatar(user, name = nameOf(user)) {
  if (user === world.bot) return el("img.avatar", { src: "/page/app.svg", alt: "" });
  const initials = name.split(/\s+/, 2).map((word) => [...word][0]);
  const colour = (people().indexOf(user) + 1) % AVATAR_COLOURS;
  return el(`span.avatar.colour-${colour}`, { "aria-hidden": "true", "data-initials": initials.join("") });
}

function toggleReaction(message, name) {
  const add = !message.reactions?.some((reaction) => reaction.name === name && reaction.users.includes(world.me));
  act({ do: "react", ts: message.ts, name, add });
}

function reactions(message) {
  const chip = ({ name, users }) => {
    const title = `${users.map(nameOf).join(", ")} reacted with :${name}:`;
    const props = { title, class: users.includes(world.me) && "mine", onclick: () => toggleReaction(message, name) };
    return el("button.reaction", props, withEmoji(`:${name}:`), el("span", {}, String(users.length)));
  };
  return message.reactions?.length > 0 && el(".reactions", {}, message.reactions.map(chip));
}

function edit(message, body) {
  const before = [...body.childNodes];
  const cancel = () => fill(body, before);
  const save = async () => (await act({ do: "edit", ts: message.ts, text: box.value })) && cancel();
  const onkeydown = (event) => {
    if (event.key === "Escape") cancel();
    else if (event.key === "Enter" && !event.shiftKey && !event.isComposing) save();
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  const box = el("textarea.text", { "aria-label": "Edit message", value: asTyped(message.text), onkeydown });
  const buttons = [
    el("button.button", { onclick: cancel }, "Cancel"),
    el("button.button.primary", { onclick: save }, "Save"),
  ];
  fill(body, el(".editor", {}, box, el(".block-actions", {}, buttons)));
  box.focus();
}

async function remove(message) {
  const question = { title: "Delete message", text: "This cannot be undone.", confirm: "Delete", style: "danger" };
  if (await confirmed(question)) act({ do: "delete", ts: message.ts });
}

async function copyLink(message) {
  const thread = message.thread_ts ? `?thread_ts=${message.thread_ts}` : "";
  await navigator.clipboard.writeText(location.origin + pathOf(message.channel, message.ts) + thread);
  toast("Link copied.");
}

function toolbar(message, body, inThread) {
  const { ts, channel } = message;
  if (message.ephemeral) return el(".toolbar", {}, iconButton("close", "Dismiss", () => act({ do: "delete", ts })));
  const mine = message.user === world.me;
  const quick = QUICK_REACTIONS.map((name) => {
    const props = { "aria-label": `React with ${name}`, onclick: () => toggleReaction(message, name) };
    return el("button.icon-button", props, world.emoji[name]);
  });
  const emoji = () =>
    Object.entries(world.emoji).map(([name, symbol]) => ({
      label: `${symbol}  :${name}:`,
      run: () => toggleReaction(message, name),
    }));
  const more = () => [
    { label: "Copy link", run: () => copyLink(message) },
    mine && { label: "Edit message", run: () => edit(message, body) },
    ...Object.entries(world.shortcuts).map(([callback_id, label]) => ({
      label,
      picture: avatar(world.bot),
      run: () => act({ do: "shortcut", ts, callback_id }),
    })),
    (mine || world.users[world.me].admin) && { label: "Delete message…", danger: true, run: () => remove(message) },
  ];
  return el(
    ".toolbar",
    {},
    quick,
    iconButton("smile", "Add reaction", (event) => picker(event.currentTarget, matching(emoji()))),
    !inThread && iconButton("thread", "Reply in thread", () => go({ channel, thread: message.thread_ts ?? ts })),
    iconButton("more", "More actions", (event) => menu(event.currentTarget, more())),
  );
}

export const replyCount = (count) => `${count} ${count === 1 ? "reply" : "replies"}`;

function threadSummary(message) {
  return el(
    "button.summary",
    { onclick: () => go({ channel: message.channel, thread: message.ts }) },
    message.reply_users.slice(0, 4).map((user) => avatar(user)),
    el("b", {}, replyCount(message.reply_count)),
    el("span", {}, `Last reply at ${clock(dateOf(message.latest_reply))}`),
  );
}

function content(message) {
  const surface = { where: { ts: message.ts }, values: structuredClone(message.values) };
  if (message.blocks) return el(".blocks", {}, message.blocks.map((block) => drawBlock(block, surface)));
  return el(".prose", {}, mrkdwn(message.text), message.edited && el("small", {}, " (edited)"));
}

// `drawn` keeps the body while only reactions or replies change, so that an edit in progress is not lost.
export function drawMessage(message, inThread, drawn) {
  const gone = message.subtype === "tombstone";
  const name = message.username ?? nameOf(message.user);
  const shown = [message.text, message.blocks, message.edited];
  const body = drawn(`body ${message.ts}`, shown, () => el(".body", {}, content(message)));
  const byline = el(
    ".byline",
    {},
    el("b", {}, name),
    message.bot_id && el("span.badge", {}, message.user ? "APP" : "WORKFLOW"),
    el("time", { title: dateOf(message.ts).toLocaleString() }, clock(dateOf(message.ts))),
  );
  const node = drawn(`frame ${message.ts}`, gone, () =>
    el("article.message", { "data-ts": message.ts, tabindex: -1, class: message.ephemeral && "ephemeral" }),
  );
  const column = drawn(`column ${message.ts}`, null, () => el(".column"));
  fill(
    column,
    message.ephemeral && el(".only-you", {}, icon("eye"), "Only visible to you"),
    !gone && byline,
    body,
    message.files?.map((file) => el("a.file", { href: new URL(file.url_private).pathname }, icon("file"), file.title)),
    reactions(message),
    !inThread && message.reply_count && threadSummary(message),
  );
  return fill(node, avatar(message.user, gone ? "🗑" : name), column, !gone && toolbar(message, body, inThread));
}
