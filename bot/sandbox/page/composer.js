// The box that people type in, with completion for @names and /commands.

import { el, fill, icon, iconButton, toast } from "./dom.js";
import { avatar } from "./message.js";
import { act, go, nameOf, world } from "./session.js";

const MOST_FILE_BYTES = 20 * 1024 * 1024;

const base64 = (file) =>
  new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.readAsDataURL(file);
  });

// What the text before the caret could become. A word that is already whole is left for Enter to send.
function completions(before) {
  if (/^\/\S*$/.test(before)) {
    return world.commands
      .filter(({ command }) => command.startsWith(before) && command !== before)
      .map(({ command, usage_hint, description }) => ({
        user: world.bot,
        label: `${command} ${usage_hint ?? ""}`,
        note: description,
        text: `${command} `,
      }));
  }
  const [, head, start] = before.match(/^([^]*\s|)@(\w*)$/) ?? [];
  if (start === undefined) return [];
  return Object.keys(world.users)
    .filter((user) => nameOf(user).toLowerCase().startsWith(start.toLowerCase()))
    .map((user) => ({ user, label: nameOf(user), note: world.users[user].title, text: `${head}@${nameOf(user)} ` }));
}

export function composer(channel, thread, placeholder) {
  let files = [];
  const offers = el(".offers");
  const attached = el(".attached");
  const attach = (chosen) => {
    files = chosen;
    const chip = (file) => el("span.file", {}, file.name, iconButton("close", "Remove file", () => without(file)));
    const without = (file) => attach(files.filter((other) => other !== file));
    fill(attached, files.map(chip));
  };
  const onchange = () => {
    const chosen = [...files, ...chooser.files];
    chooser.value = "";
    if (chosen.reduce((sum, file) => sum + file.size, 0) <= MOST_FILE_BYTES) attach(chosen);
    else toast("A message can carry at most 20 MB of files.");
  };
  const chooser = el("input", { type: "file", multiple: true, hidden: true, onchange });

  async function post(text, sent = []) {
    if (/^\/[\w-]+(\s|$)/.test(text)) {
      if (!thread) return act({ do: "command", channel, text });
      return toast("An app's commands do not work in threads. Type it in the channel.");
    }
    const contents = await Promise.all(sent.map(async (file) => [file.name, await base64(file)]));
    const answer = await act({ do: "say", channel, thread, text, files: Object.fromEntries(contents) });
    if (answer && !thread && channel !== world.direct) go({ channel, thread: answer.ts });
    return answer;
  }

  async function send() {
    const [text, sent] = [box.value.trim(), files];
    if (!text && !sent.length) return;
    box.value = "";
    attach([]);
    fill(offers);
    if (await post(text, sent)) return;
    box.value = text + box.value;
    attach(sent);
  }

  const oninput = () => {
    const offer = ({ user, label, note, text }) => {
      const onclick = () => {
        box.setRangeText(text, 0, box.selectionStart, "end");
        box.focus();
        fill(offers);
      };
      return el("button.row", { onclick }, avatar(user), el("span", {}, label, note && el("small", {}, note)));
    };
    fill(offers, completions(box.value.slice(0, box.selectionStart)).map(offer));
  };
  const onkeydown = (event) => {
    const enter = event.key === "Enter" && !event.shiftKey && !event.isComposing;
    if (offers.firstChild && (enter || event.key === "Tab")) offers.firstChild.click();
    else if (offers.firstChild && event.key === "Escape") fill(offers);
    else if (enter) send();
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  const box = el("textarea", { rows: 1, placeholder, "aria-label": placeholder, oninput, onkeydown });
  const tools = el(
    ".tools",
    {},
    iconButton("plus", "Attach a file", () => chooser.click()),
    el("button.send", { "aria-label": "Send", onclick: send }, icon("send")),
  );
  return { node: el(".composer", {}, offers, box, attached, chooser, tools), post };
}
