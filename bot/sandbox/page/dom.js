// Elements are only ever built here, from nodes and strings, so that nobody's text can become HTML.

export function el(spec, props = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(props)) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "class") node.classList.add(value);
    else if (name === "value") node.value = value;
    else node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(Infinity).filter(Boolean);

// Makes `children` the node's children, leaving alone those already in place, which so keep focus and scroll.
export function fill(node, ...children) {
  const wanted = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const kept = new Set(wanted);
  for (const child of [...node.childNodes]) if (!kept.has(child)) child.remove();
  wanted.forEach((child, index) => {
    if (node.childNodes[index] !== child) node.insertBefore(child, node.childNodes[index] ?? null);
  });
  return node;
}

// Returns a function that builds a key's node again only when what it shows has changed.
export function memo() {
  const built = new Map();
  return (key, shown, build) => {
    const signature = JSON.stringify(shown);
    if (built.get(key)?.signature !== signature) built.set(key, { signature, node: build() });
    return built.get(key).node;
  };
}

const ICONS = {
  close: "M5 5l10 10M15 5L5 15",
  back: "M12 4l-6 6 6 6",
  down: "M6 8l4 4 4-4",
  menu: "M3 5h14M3 10h14M3 15h14",
  more: "M10 4v1M10 9.5v1M10 15v1",
  dots: "M4 10h1M9.5 10h1M15 10h1",
  send: "M3 3l14 7-14 7 2.5-7zM5.5 10H11",
  plus: "M10 4v12M4 10h12",
  thread: "M10 3a7 7 0 1 0 3.3 13.2L17 17l-.8-3.7A7 7 0 0 0 10 3zM7 8.5h6M7 11.5h4",
  smile: "M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM7.5 8v.5M12.5 8v.5M7 12c1.5 2 4.5 2 6 0",
  eye: "M2 10c4-7 12-7 16 0-4 7-12 7-16 0zM10 8a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
  lock: "M5 9h10v8H5zM7 9V6a3 3 0 0 1 6 0v3",
  hash: "M8 3L6 17M14 3l-2 14M4 7.5h13M3 12.5h13",
  file: "M5 2h6l4 4v12H5zM11 2v4h4",
};

export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const path = document.createElementNS(svg.namespaceURI, "path");
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.setAttribute("class", `icon icon-${name}`);
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export const iconButton = (name, label, onclick) =>
  el("button.icon-button", { type: "button", "aria-label": label, title: label, onclick }, icon(name));

export function toast(text) {
  const note = el(".toast", {}, text);
  document.getElementById("toasts").append(note);
  setTimeout(() => note.remove(), 6000);
}
