// Block Kit. A surface is { where, values }: the message or view that deeds name, and what has been entered in it.

import { el, fill, icon } from "./dom.js";
import { textObject } from "./mrkdwn.js";
import { confirmed, matching, menu, picker } from "./popups.js";
import { act, follow, nameOf, people } from "./session.js";

const optionItem = (option, run) => ({
  label: textObject(option.text),
  note: textObject(option.description),
  run: () => run(option),
});

// What an element's drawing needs: its value, and ways to change it, with or without telling the app.
function control(surface, block, element) {
  const ids = { block_id: block.block_id, action_id: element.action_id };
  const held = () => (surface.values[block.block_id] ??= {});
  const initial =
    element.initial_value ?? element.initial_option ?? element.initial_options ?? element.initial_user ?? element.initial_date;
  const keep = (value) => (held()[element.action_id] = value);
  const send = (deed) => act({ ...surface.where, ...ids, values: surface.values, ...deed });
  return {
    name: (block.label ?? element.placeholder)?.text,
    optional: block.optional,
    value: element.action_id in held() ? held()[element.action_id] : initial,
    keep,
    suggest: (query) => send({ do: "suggest", query }),
    async choose(value) {
      if (element.confirm) {
        const { style, ...texts } = element.confirm;
        const words = Object.entries(texts).map(([name, text]) => [name, textObject(text)]);
        if (!(await confirmed({ style, ...Object.fromEntries(words) }))) return false;
      }
      keep(value);
      if (block.type !== "input" || block.dispatch_action) await send({ do: "act", value });
      return true;
    },
  };
}

function button(element, { choose }) {
  const onclick = async () => {
    if (node.classList.contains("busy")) return;
    node.classList.add("busy");
    if (element.url) follow(element.url);
    await choose(null);
    node.classList.remove("busy");
  };
  const props = { type: "button", class: element.style, "aria-label": element.accessibility_label, onclick };
  const node = el("button.button", props, textObject(element.text));
  return node;
}

function feedback(element, { choose }) {
  return Object.entries({ positive_button: "👍", negative_button: "👎" }).map(([which, symbol]) => {
    const { text, accessibility_label } = element[which];
    const props = { type: "button", title: text.text, "aria-label": accessibility_label ?? text.text };
    return el("button.icon-button", { ...props, onclick: () => choose(which) }, symbol);
  });
}

function overflow(element, { choose }) {
  const run = (option) => {
    if (option.url) follow(option.url);
    choose(option);
  };
  const onclick = (event) => menu(event.currentTarget, element.options.map((option) => optionItem(option, run)));
  return el("button.button.overflow", { type: "button", "aria-label": "More options", onclick }, icon("dots"));
}

function select(element, field) {
  const node = el("button.select", { type: "button", "aria-haspopup": "listbox", "aria-label": field.name });
  const show = (value) => {
    const label = typeof value === "string" ? nameOf(value) : textObject(value?.text);
    const placeholder = textObject(element.placeholder) ?? "Select an item";
    fill(node, el("span", { class: !label && "placeholder" }, label || placeholder), icon("down"));
    field.value = value;
  };
  const run = async (value) => (await field.choose(value)) && show(value);
  const items = (options) => options.map((option) => optionItem(option, run));
  const find = async (query) => {
    if (element.type === "users_select") {
      return matching(people().map((user) => ({ label: nameOf(user), run: () => run(user) })))(query);
    }
    if (element.type === "static_select") {
      return matching(items(element.options ?? element.option_groups.flatMap((group) => group.options)))(query);
    }
    const least = element.min_query_length ?? 3;
    if (query.length < least) return `Type at least ${least} character${least === 1 ? "" : "s"}.`;
    return items((await field.suggest(query))?.options ?? []);
  };
  node.addEventListener("click", () =>
    picker(node, async (query) => {
      const found = await find(query);
      if (query || !field.optional || !field.value) return found;
      return [...(Array.isArray(found) ? found : []), { label: "Clear selection", run: () => run(null) }];
    }),
  );
  show(field.value);
  return node;
}

function ticks(element, { name, value, choose }) {
  const many = element.type === "checkboxes";
  const group = crypto.randomUUID();
  const chosen = new Set([value ?? []].flat().map((option) => option.value));
  const boxes = element.options.map((option) =>
    el("input", { type: many ? "checkbox" : "radio", name: group, checked: chosen.has(option.value) }),
  );
  const onchange = () => {
    const ticked = element.options.filter((_, index) => boxes[index].checked);
    choose(many ? ticked : ticked[0]);
  };
  const rows = element.options.map(({ text, description }, index) =>
    el("label", {}, boxes[index], el("span", {}, textObject(text), description && el("small", {}, textObject(description)))),
  );
  return el(".ticks", { role: "group", "aria-label": name, onchange }, rows);
}

function typed(element, { name, value, keep, choose }, block) {
  const isDate = element.type === "datepicker";
  const node = el(element.multiline ? "textarea.text" : "input.text", {
    type: isDate && "date",
    inputmode: element.type === "number_input" && "decimal",
    "aria-label": name,
    placeholder: element.placeholder?.text,
    autofocus: element.focus_on_load,
    value: value ?? "",
    oninput: () => keep(node.value),
    onchange: () => isDate && choose(node.value),
    onkeydown: (event) => {
      if (event.key !== "Enter" || element.multiline || !block.dispatch_action) return;
      event.preventDefault();
      choose(node.value);
    },
  });
  return node;
}

const ELEMENTS = {
  button,
  feedback_buttons: feedback,
  overflow,
  static_select: select,
  external_select: select,
  users_select: select,
  radio_buttons: ticks,
  checkboxes: ticks,
  datepicker: typed,
  plain_text_input: typed,
  number_input: typed,
};

export function drawBlock(block, surface) {
  const draw = (element) => element && ELEMENTS[element.type](element, control(surface, block, element), block);
  const prose = (text) => text && el(".prose", {}, textObject(text));
  const parts = {
    header: () => el("h3", {}, textObject(block.text)),
    divider: () => el("hr"),
    context: () => block.elements.map(prose),
    actions: () => block.elements.map(draw),
    context_actions: () => block.elements.flatMap(draw),
    section: () => [
      el(".words", {}, prose(block.text), block.fields && el(".fields", {}, block.fields.map(prose))),
      draw(block.accessory),
    ],
    input: () => [
      el(".label", {}, textObject(block.label), block.optional && el("small", {}, " (optional)")),
      draw(block.element),
      block.hint && el("small.hint", {}, textObject(block.hint)),
    ],
  };
  return el(`.block.block-${block.type}`, { "data-block": block.block_id }, parts[block.type]());
}
