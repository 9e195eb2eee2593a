// Elements and the blocks of a sheet. A string only ever becomes a text node.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== null && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child !== null) node.append(child);
  return node;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function shape(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function card(id, size, title, ...children) {
  return html("section", { id, class: `card ${size}` }, html("h3", {}, title), children);
}

function faint(text) {
  return html("p", { class: "faint" }, text);
}

function chooser(label, names, chosen, onChoice) {
  const change = (event) => onChoice(event.target.selectedIndex);
  const options = names.map((name, i) => html("option", { selected: i === chosen }, name));
  return html("select", { "aria-label": label, change }, options);
}

// From orange at 0 to blue at 1, which colour-blind readers tell apart too.
function heatStyle(share) {
  const stops = [[232, 133, 74], [250, 240, 220], [104, 166, 220]];
  const position = 2 * Math.min(1, Math.max(0, share)) ** 2;
  const low = Math.min(1, Math.floor(position));
  const mixed = stops[low].map((from, i) => from + (stops[low + 1][i] - from) * (position - low));
  return `background: rgb(${mixed.map(Math.round)}); color: #1c2330`;
}

function sheetTable(rows) {
  return html("table", {}, rows.map((cells, row) =>
    html("tr", { class: cells[0].marked && "marked" }, cells.map((cell, column) =>
      html(row === 0 || column === 0 ? "th" : "td",
        { style: cell.heat === null ? null : heatStyle(cell.heat) }, cell.text)))));
}

// Each table gets a card, and a paragraph joins the card before it.
function sheetCards(section) {
  const cards = [];
  for (const block of section.blocks) {
    if (block.rows.length === 0) {
      cards.at(-1).append(faint(block.text));
      continue;
    }
    const caption = block.text ? html("h3", {}, block.text.replace(/:$/, "")) : null;
    cards.push(html("section", { class: "card" }, caption, sheetTable(block.rows)));
  }
  return html("div", { class: "cards" }, cards);
}
