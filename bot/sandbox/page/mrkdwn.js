// Slack's mrkdwn, as nodes. As in Slack, Markdown's **bold** and [links](...) are not understood.

import { el } from "./dom.js";
import { go, isSafeLink, nameOf, placeOf, world } from "./session.js";

const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };
const STYLES = { "*": "b", _: "i", "~": "s" };
const STYLED =
  String.raw`(?<![\p{L}\p{N}])(?<mark>[*_~])(?<!\k<mark>\k<mark>)(?!\s|\k<mark>)` +
  String.raw`(?<styled>(?:<[^<>\n]+>|[^\n<]){1,3000}?)(?<!\s)\k<mark>(?![\p{L}\p{N}])`;
const INLINE = new RegExp(
  [
    /<(?<token>[^<>\n]+)>/u,
    /`(?<code>[^`\n]+)`/u,
    /:(?<emoji>[a-z\d_+-]+):/u,
    STYLED,
  ]
    .map((part) => part.source ?? part)
    .join("|"),
  "gu",
);

const unescaped = (text) => text.replace(/&(amp|lt|gt);/g, (entity) => ENTITIES[entity]);
export const withEmoji = (text) =>
  text.replace(/:([a-z\d_+-]+):/g, (code, name) => (Object.hasOwn(world.emoji, name) ? world.emoji[name] : code));
export const clock = (date) => date.toLocaleTimeString("en-US", { hour: "numeric", minute: "2-digit" });

export function relativeDay(date) {
  const days = Math.round((new Date(date).setHours(0, 0, 0, 0) - new Date().setHours(0, 0, 0, 0)) / 86_400_000);
  return { 0: "today", 1: "tomorrow", "-1": "yesterday" }[days];
}

function ago(date) {
  const minutes = (date - Date.now()) / 60_000;
  const [unit, size] = [["day", 1440], ["hour", 60]].find(([, size]) => Math.abs(minutes) >= size) ?? ["minute", 1];
  return new Intl.RelativeTimeFormat("en-US").format(Math.trunc(minutes / size), unit);
}

function dated(seconds, format = "") {
  const date = new Date(seconds * 1000);
  const day = (options) => date.toLocaleDateString("en-US", { day: "numeric", year: "numeric", ...options });
  const parts = {
    date_num: date.toLocaleDateString("sv"),
    date: day({ month: "long" }),
    date_short: day({ month: "short" }),
    date_long: day({ month: "long", weekday: "long" }),
    time: clock(date),
    time_secs: date.toLocaleTimeString("en-US"),
    ago: ago(date),
  };
  return format.replace(/\{(\w+?)(_pretty)?\}/g, (all, name, pretty) => (pretty && relativeDay(date)) || parts[name] || all);
}

function link(href, label) {
  if (!isSafeLink(href)) return label;
  const place = placeOf(new URL(href));
  if (!place) return el("a", { href, target: "_blank", rel: "noopener noreferrer" }, label);
  const onclick = (event) => {
    event.preventDefault();
    go(place);
  };
  return el("a", { href, onclick }, label);
}

function token(inside) {
  const [target, ...rest] = inside.split("|").map(unescaped);
  const label = rest.join("|");
  const id = target.slice(1);
  if (target[0] === "@") return el("span.mention", { class: id === world.me && "mine" }, `@${nameOf(id)}`);
  if (target[0] === "#") {
    return el("span.mention", { onclick: () => go({ channel: id }) }, `#${world.channels[id]?.name ?? (label || id)}`);
  }
  if (target[0] !== "!") return link(target, label || target);
  const [kind, value, format] = id.split("^");
  if (kind === "date") return Number.isFinite(new Date(value * 1000).getTime()) ? dated(value, format) : label;
  return el("span.mention.mine", {}, `@${kind === "subteam" ? (world.groups[value] ?? value) : kind}`);
}

function inline(text) {
  const nodes = [];
  let end = 0;
  for (const match of text.matchAll(INLINE)) {
    const { token: inside, code, mark, styled } = match.groups;
    nodes.push(unescaped(text.slice(end, match.index)));
    if (inside) nodes.push(token(inside));
    else if (code) nodes.push(el("code", {}, asTyped(code, { emoji: false })));
    else if (mark) nodes.push(el(STYLES[mark], {}, inline(styled)));
    else nodes.push(withEmoji(match[0]));
    end = match.index + match[0].length;
  }
  return [...nodes, unescaped(text.slice(end))];
}

function quoted(text) {
  return text.split(/((?:^(?:>|&gt;).*(?:\n|$))+)/m).map((part, index) => {
    if (index % 2 === 0) return inline(part);
    return el("blockquote", {}, inline(part.replace(/^(>|&gt;) ?/gm, "").trimEnd()));
  });
}

export function mrkdwn(text) {
  return text
    .split(/```\n?([^]+?)\n?```\n?/)
    .map((part, index) => (index % 2 ? el("pre", {}, asTyped(part, { emoji: false })) : quoted(part)));
}

// A message's text as its author typed it.
export function asTyped(text, { emoji = true } = {}) {
  const typed = text.replace(/<([^<>\n]+)>|[^<]+/g, (part, inside) => {
    if (!inside) return unescaped(part);
    const node = token(inside);
    return node.textContent ?? node;
  });
  return emoji ? withEmoji(typed) : typed;
}

export function textObject(object) {
  if (!object) return null;
  if (object.type === "mrkdwn") return mrkdwn(object.text);
  return object.emoji === false ? object.text : withEmoji(object.text);
}
