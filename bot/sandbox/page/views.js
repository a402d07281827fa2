// Modals and App Home. What is being typed survives the app's updates, as it does in Slack.

import { drawBlock } from "./blocks.js";
import { el, fill, iconButton, memo } from "./dom.js";
import { textObject } from "./mrkdwn.js";
import { act, world } from "./session.js";

const sheets = new Map();

function sheetOf(view) {
  if (!sheets.has(view.id)) {
    sheets.set(view.id, { where: { view: view.id }, values: {}, drawn: memo(), edges: memo(), body: el(".blocks") });
  }
  const sheet = sheets.get(view.id);
  const kept = Object.entries(view.values).map(([block, held]) => [block, { ...held, ...sheet.values[block] }]);
  sheet.values = Object.fromEntries(kept);
  const blocks = view.blocks.map((block) => sheet.drawn(block.block_id, block, () => drawBlock(block, sheet)));
  fill(sheet.body, blocks);
  return sheet;
}

export const drawHome = (view) => sheetOf(view).body;

function showErrors(body, errors) {
  for (const note of body.querySelectorAll(".error")) note.remove();
  for (const block of body.children) {
    if (!Object.hasOwn(errors, block.dataset.block)) continue;
    const note = el(".error", { role: "alert" }, errors[block.dataset.block]);
    block.append(note);
    block.addEventListener("input", () => note.remove(), { once: true });
  }
  body.querySelector(".error")?.parentNode.scrollIntoView({ block: "nearest" });
}

function frameOf(sheet) {
  const onsubmit = async (event) => {
    event.preventDefault();
    const button = sheet.form.querySelector("[type=submit]");
    if (!button) return;
    button.disabled = true;
    const answer = await act({ do: "submit", ...sheet.where, values: sheet.values });
    button.disabled = false;
    showErrors(sheet.body, answer?.errors ?? {});
  };
  sheet.scroller ??= el(".modal-body", {}, sheet.body);
  sheet.form ??= el("form.modal", { role: "dialog", "aria-modal": "true", tabindex: -1, novalidate: true, onsubmit });
  sheet.backdrop ??= el(".backdrop", {}, sheet.form);
}

export function closeModal(everything = false) {
  const view = world.modals?.at(-1);
  if (view) act({ do: "close", view: view.id, everything });
}

export function drawModals(container) {
  const view = world.modals.at(-1);
  document.getElementById("workspace").inert = Boolean(view);
  if (!view) return fill(container);
  const sheet = sheetOf(view);
  frameOf(sheet);
  const header = () =>
    el(
      "header",
      {},
      world.modals.length > 1
        ? iconButton("back", "Back", () => closeModal())
        : el("img.avatar", { src: "/page/app.svg", alt: "" }),
      el("h2", {}, textObject(view.title)),
      iconButton("close", "Close modal", () => closeModal(true)),
    );
  const leave = textObject(view.close) ?? (view.submit ? "Cancel" : "Close");
  const footer = () =>
    el(
      "footer",
      {},
      el("button.button", { type: "button", onclick: () => closeModal() }, leave),
      view.submit && el("button.button.primary", { type: "submit" }, textObject(view.submit)),
    );
  sheet.form.setAttribute("aria-label", view.title.text);
  const buttons = [view.close, view.submit];
  fill(sheet.form, sheet.edges("header", view.title, header), sheet.scroller, sheet.edges("footer", buttons, footer));
  const isNew = !sheet.backdrop.isConnected;
  fill(container, sheet.backdrop);
  if (isNew) (sheet.form.querySelector("[autofocus]") ?? sheet.form).focus();
}
