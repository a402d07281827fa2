// Menus, searchable pickers and confirmations. They live outside the panes, so an update does not close them.

import { el, fill } from "./dom.js";

let closeOpenPopup = () => {};

function popup(anchor, content, { alignRight = false } = {}) {
  closeOpenPopup();
  const at = anchor.getBoundingClientRect();
  const box = el(".popup", {}, content);
  const veil = el(".veil", { onclick: (event) => event.target === veil && close() }, box);
  const close = (closeOpenPopup = () => {
    if (!veil.isConnected) return;
    veil.remove();
    anchor.focus();
  });
  box.addEventListener("keydown", (event) => {
    const stops = [...box.querySelectorAll("input, button")];
    const step = { ArrowDown: 1, ArrowUp: -1, Tab: event.shiftKey ? -1 : 1 }[event.key];
    if (event.key === "Escape") close();
    else if (step) stops.at((stops.indexOf(document.activeElement) + step) % stops.length).focus();
    else return;
    event.preventDefault();
    event.stopPropagation();
  });
  document.body.append(veil);
  const left = alignRight ? at.right - box.offsetWidth : at.left;
  const below = innerHeight - at.bottom > Math.min(300, at.top);
  box.style.left = `${Math.max(8, Math.min(left, innerWidth - box.offsetWidth - 8))}px`;
  box.style[below ? "top" : "bottom"] = `${(below ? at.bottom : innerHeight - at.top) + 4}px`;
  box.style.maxHeight = `${Math.min(400, (below ? innerHeight - at.bottom : at.top) - 12)}px`;
  box.querySelector("input, button")?.focus();
  return close;
}

// An item is { label, note, picture, danger, run }.
function row(item, role) {
  const onclick = () => {
    closeOpenPopup();
    item.run();
  };
  const words = el("span", {}, item.label, item.note && el("small", {}, item.note));
  return el("button.row", { type: "button", role, class: item.danger && "danger", onclick }, item.picture, words);
}

export function menu(anchor, items) {
  const rows = items.filter(Boolean).map((item) => row(item, "menuitem"));
  popup(anchor, el(".rows", { role: "menu" }, rows), { alignRight: true });
}

// `find` gives the items for a query, or a sentence to show in their place.
export function picker(anchor, find) {
  const list = el(".rows", { role: "listbox" });
  let latest = 0;
  const search = async () => {
    const turn = ++latest;
    const found = await find(input.value);
    if (turn !== latest) return;
    const hint = typeof found === "string" ? found : !found.length && "Nothing found.";
    fill(list, hint ? el(".hint", {}, hint) : found.map((item) => row(item, "option")));
  };
  const input = el("input.text", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search",
    oninput: search,
    onkeydown: (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      list.querySelector("button")?.click();
    },
  });
  popup(anchor, [input, list]);
  search();
}

export const matching = (items) => (query) =>
  items.filter((item) => item.label.toLowerCase().includes(query.trim().toLowerCase()));

export function confirmed({ title, text, confirm, deny, style }) {
  return new Promise((resolve) => {
    const dialog = el(
      "dialog.modal.confirm",
      {
        onclose: () => {
          dialog.remove();
          resolve(dialog.returnValue === "yes");
        },
        onkeydown: (event) => event.stopPropagation(),
      },
      el("header", {}, el("h2", {}, title || "Are you sure?")),
      el(".modal-body.prose", {}, text),
      el(
        "footer",
        {},
        el("button.button", { onclick: () => dialog.close() }, deny || "Cancel"),
        el("button.button", { class: style ?? "primary", onclick: () => dialog.close("yes") }, confirm || "Yes"),
      ),
    );
    document.body.append(dialog);
    dialog.showModal();
  });
}
