// A channel or a thread: its scrolling messages and its composer. Each keeps its draft while another is shown.

import { composer } from "./composer.js";
import { el, fill, memo } from "./dom.js";
import { dateOf, drawMessage, replyCount } from "./message.js";
import { asTyped, relativeDay } from "./mrkdwn.js";
import { nameOf, world } from "./session.js";

const NEAR_BOTTOM = 80;
const conversations = new Map();

function welcome(channel) {
  const bot = nameOf(world.bot);
  if (channel.is_im) return el(".welcome", {}, el("h2", {}, bot), el("p", {}, `Your direct messages with ${bot}.`));
  const about = "This is a sandbox: a stand-in for Slack on your own machine. Everyone in it is fictional.";
  return el(".welcome", {}, el("h2", {}, `# ${channel.name}`), el("p", {}, about));
}

function dayRule(date) {
  const day = relativeDay(date) ?? date.toLocaleDateString("en-US", { weekday: "long", month: "long", day: "numeric" });
  return el(".day", {}, el("span", {}, day));
}

class Conversation {
  constructor(channel, thread) {
    const info = world.channels[channel];
    const title = info.is_im ? nameOf(world.bot) : `#${info.name}`;
    Object.assign(this, { channel, thread, drawn: memo(), lastTs: null, extent: 0 });
    this.composer = composer(channel, thread, thread ? "Reply…" : `Message ${title}`);
    this.list = el(".messages", { role: "log" });
    this.suggestions = el(".suggestions");
    this.status = el(".app-status", { role: "status" });
    const parts = [this.list, this.status, this.suggestions, this.composer.node];
    this.node = el(".conversation", { class: thread && "in-thread" }, parts);
  }

  get messages() {
    const belongs = (message) => (this.thread ? (message.thread_ts ?? message.ts) === this.thread : message.in_channel);
    return world.messages.filter((message) => message.channel === this.channel && belongs(message));
  }

  rows(messages) {
    const { drawn, thread } = this;
    return messages.map((message, index) => {
      const node = drawn(message.ts, message, () => drawMessage(message, Boolean(thread), drawn));
      if (thread) return [node, message.reply_count && el(".replies", {}, replyCount(message.reply_count))];
      const [date, before] = [message, messages[index - 1]].map((one) => one && dateOf(one.ts));
      return [date.toDateString() !== before?.toDateString() && dayRule(date), node];
    });
  }

  drawSuggestions(messages) {
    const said = new Set(messages.map((message) => asTyped(message.text)));
    const isFirstChannel = !this.thread && this.channel === Object.keys(world.channels)[0];
    const left = isFirstChannel ? world.suggestions.filter((text) => !said.has(text)) : [];
    const chip = (text) => el("button.chip", { onclick: () => this.composer.post(text) }, text);
    const chips = () => left.length > 0 && [el("span", {}, "Try"), left.map(chip)];
    fill(this.suggestions, this.drawn("suggestions", left, chips));
  }

  // Follows new messages unless the reader has scrolled up. A long one is shown from its start.
  draw({ justShown, highlight }) {
    const { list, messages } = this;
    const newest = messages.at(-1);
    const wasAtEnd = list.scrollTop >= this.extent - NEAR_BOTTOM;
    const opening = this.thread
      ? !newest && el(".welcome", {}, el("p", {}, "This thread is not here."))
      : welcome(world.channels[this.channel]);
    fill(list, opening, this.rows(messages));
    this.drawSuggestions(messages);
    const busy = (this.thread || this.channel === world.direct) && messages.find((message) => message.status);
    this.status.textContent = busy ? `${nameOf(world.bot)} ${busy.status}` : "";
    const nodeOf = (ts) => list.querySelector(`[data-ts="${ts}"]`);
    const start = newest ? nodeOf(newest.ts).offsetTop - 8 : 0;
    this.extent = Math.min(start, list.scrollHeight - list.clientHeight);
    const isForMe = newest?.ts !== this.lastTs && (newest?.user === world.me || newest?.ephemeral);
    if (justShown || isForMe || (wasAtEnd && list.scrollTop < this.extent)) list.scrollTop = this.extent;
    this.lastTs = newest?.ts;
    const linked = highlight && nodeOf(highlight);
    if (linked) {
      linked.scrollIntoView({ block: "start" });
      linked.animate({ background: ["#fdf0c2", "transparent"] }, 2500);
    }
  }
}

// Shows a conversation in `pane`, under `header`.
export function showConversation(pane, header, { channel, thread, highlight }) {
  const key = [world.me, channel, thread].join();
  if (!conversations.has(key)) conversations.set(key, new Conversation(channel, thread));
  const conversation = conversations.get(key);
  const justShown = !conversation.node.isConnected;
  fill(pane, header, conversation.node);
  conversation.draw({ justShown, highlight });
}
