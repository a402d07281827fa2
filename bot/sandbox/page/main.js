// The frame around the conversations, and where in the workspace the person is.

import { showConversation } from "./conversation.js";
import { el, fill, icon, iconButton, memo } from "./dom.js";
import { avatar } from "./message.js";
import { menu } from "./popups.js";
import { act, go, nameOf, pathOf, people, placeOf, watch, world } from "./session.js";
import { closeModal, drawHome, drawModals } from "./views.js";

const pane = (id) => document.getElementById(id);
const drawn = memo();
const lastRead = new Map();
let place = placeOf(new URL(location)) ?? {};
let announced;

const onHome = () => place.channel === world.direct && place.tab !== "messages";
const toggleSidebar = () => document.body.classList.toggle("sidebar-open");

function become(user) {
  sessionStorage.setItem("user", user);
  const wasInDirect = world.me && place.channel === world.direct;
  watch(user, () => {
    if (wasInDirect && place.channel?.startsWith("D")) place.channel = world.direct;
    draw();
  });
}

function topBar() {
  const { name, title } = world.users[world.me];
  const bot = nameOf(world.bot);
  const trouble = world.online ? !world.connected && `${bot} is not connected` : "The sandbox has stopped";
  const choices = people().map((user) => ({
    label: nameOf(user),
    note: world.users[user].title,
    picture: avatar(user),
    run: () => become(user),
  }));
  const props = { "aria-label": "Switch person", onclick: (event) => menu(event.currentTarget, choices) };
  return [
    iconButton("menu", "Conversations", toggleSidebar),
    el("span.status", { role: "status", class: trouble && "trouble" }, trouble || `${bot} is connected`),
    el("button.person", props, avatar(world.me), el("span", {}, name, el("small", {}, ` · ${title}`)), icon("down")),
  ];
}

function unread(channel) {
  const since = lastRead.get(world.me + channel) ?? 0;
  const isNews = (message) => message.in_channel && message.user !== world.me && Number(message.ts) > since;
  return world.messages.filter((message) => message.channel === channel && isNews(message)).length;
}

function sidebar(counts) {
  const entry = (channel, picture, name, badge) => {
    const tab = channel === world.direct && badge ? "messages" : "home";
    const props = { "aria-current": channel === place.channel && "page", class: counts[channel] > 0 && "unread" };
    const label = [picture, el("span", {}, name), badge && el("span.count", {}, String(badge))];
    return el("button.entry", { ...props, onclick: () => go({ channel, tab }) }, label);
  };
  const channels = Object.values(world.channels).filter((channel) => !channel.is_im);
  return [
    el("h1", {}, "Sandbox", el("small", {}, "A local stand-in for Slack")),
    el("h2", {}, "Channels"),
    channels.map(({ id, name, is_private }) => entry(id, icon(is_private ? "lock" : "hash"), name)),
    el("h2", {}, "Apps"),
    entry(world.direct, avatar(world.bot), nameOf(world.bot), counts[world.direct]),
  ];
}

function mainHeader(channel) {
  if (channel.is_im) {
    const tab = (name, selected) => {
      const onclick = () => go({ channel: channel.id, tab: name.toLowerCase() });
      return el("button.tab", { role: "tab", "aria-selected": String(selected), onclick }, name);
    };
    const tabs = el(".tabs", { role: "tablist" }, tab("Home", onHome()), tab("Messages", !onHome()));
    return el("header.pane-header", {}, el("h2", {}, avatar(world.bot), nameOf(world.bot)), tabs);
  }
  const about = channel.is_ext_shared ? "Shared with another organisation" : channel.topic.value;
  const title = el("h2", {}, icon(channel.is_private ? "lock" : "hash"), channel.name);
  return el("header.pane-header", {}, title, el("span.topic", {}, about), el("small", {}, `${channel.members} members`));
}

function threadHeader(channel) {
  const close = iconButton("close", "Close thread", () => go({ ...place, thread: null }));
  const where = channel.is_im ? nameOf(world.bot) : `#${channel.name}`;
  return el("header.pane-header", {}, el("h2", {}, "Thread"), el("span.topic", {}, where), close);
}

function announceVisit(channel) {
  const tab = onHome() ? "home" : "messages";
  const visit = channel.is_im && world.me + tab;
  if (visit && visit !== announced) act({ do: "home", tab });
  announced = visit;
}

function draw() {
  if (!world.channels[place.channel]) place = { channel: Object.keys(world.channels)[0] };
  const channel = world.channels[place.channel];
  announceVisit(channel);
  if (!onHome()) lastRead.set(world.me + channel.id, Number(world.messages.at(-1)?.ts ?? 0));
  const counts = Object.fromEntries(Object.keys(world.channels).map((id) => [id, unread(id)]));
  document.title = `${channel.is_im ? nameOf(world.bot) : `#${channel.name}`} · Sandbox`;
  fill(pane("top"), drawn("top", [world.me, world.users, world.connected, world.online], topBar));
  fill(pane("sidebar"), drawn("sidebar", [world.channels, channel.id, counts], () => sidebar(counts)));
  pane("thread").hidden = !place.thread;

  const header = drawn("header", [channel, onHome()], () => mainHeader(channel));
  if (onHome()) {
    const content = world.home ? drawHome(world.home) : el("p.hint", {}, `Waiting for ${nameOf(world.bot)}…`);
    fill(pane("main"), header, fill(drawn("home", world.me, () => el(".home")), content));
  } else {
    showConversation(pane("main"), header, { channel: channel.id });
  }
  if (place.thread) showConversation(pane("thread"), drawn("thread", channel, () => threadHeader(channel)), place);
  else fill(pane("thread"));
  place.highlight = null;
  drawModals(pane("modals"));
}

addEventListener("go", ({ detail }) => {
  place = detail;
  announced = null;
  document.body.classList.remove("sidebar-open");
  history.pushState(null, "", pathOf(place.channel, place.thread));
  if (place.highlight) closeModal(true);
  draw();
});
addEventListener("popstate", () => {
  place = placeOf(new URL(location)) ?? {};
  draw();
});
addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  if (world.modals?.length) closeModal();
  else if (place.thread) go({ ...place, thread: null });
});

become(new URLSearchParams(location.search).get("as") ?? sessionStorage.getItem("user") ?? "");
