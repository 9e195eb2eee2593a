// The table of all results. Only one page of it is ever in the document.

const rowsPerPage = 25;

// Each column gives a row's text, and a number to sort by: null sorts last either way.
function resultColumns(set) {
  const score = (index) => (isValid(set, index) ? set.scores[index] : null);
  const parameterColumn = ({ name, values, choices }) => {
    const numbers = values.map(Number);
    const keys = numbers.some(Number.isNaN) ? values.map((_, position) => position) : numbers;
    return { name, text: (index) => values[choices[index]], key: (index) => keys[choices[index]] };
  };
  const figureColumn = ({ name, numbers }) =>
    ({ name, text: (index) => String(numbers[index] ?? ""), key: (index) => numbers[index] });
  const scoreColumn = {
    name: set.objective,
    text: (index) => (isValid(set, index) ? scoreText(set, score(index)) : set.scores[index]),
    key: score,
  };
  return [{ name: "#", text: (index) => String(index + 1), key: (index) => index }, scoreColumn,
    ...set.parameters.map(parameterColumn), ...set.figures.map(figureColumn)];
}

// Each word is name=value, or a kind of failure.
function resultFilter(set, columns, text) {
  const tests = text.split(/[\s,]+/).filter(Boolean).map((word) => {
    const [name, value] = word.split("=");
    if (value === undefined) return (index) => !isValid(set, index) && set.scores[index].includes(word);
    const column = columns.find((candidate) => candidate.name === name);
    return (index) => column?.text(index) === value;
  });
  return (index) => tests.every((test) => test(index));
}

function resultsTable(set) {
  const columns = resultColumns(set);
  const view = { column: columns[1], direction: set.maximise ? -1 : 1, filter: "", first: 0 };
  const [table, position] = [html("table"), html("span", { class: "faint", role: "status" })];
  const turner = (name, rows) => html("button", { click: () => show(view.first + rows) }, name);
  const [previous, next] = [turner("Previous", -rowsPerPage), turner("Next", rowsPerPage)];
  let order = [];

  function heading(column) {
    const direction = column === view.column ? view.direction : 0;
    const click = () => arrange({ column, direction: -direction || 1 });
    return html("th", { "aria-sort": ["descending", null, "ascending"][direction + 1] },
      html("button", { click }, column.name, [" ↓", "", " ↑"][direction + 1]));
  }

  function show(first) {
    view.first = first;
    const page = order.slice(first, first + rowsPerPage);
    const kind = (index) => (index === set.winner ? "winner" : index === set.byDefault && "default");
    table.replaceChildren(html("tr", {}, columns.map(heading)), ...page.map((index) =>
      html("tr", { class: kind(index) },
        columns.map((column, i) => html(i === 0 ? "th" : "td", {}, column.text(index))))));
    position.textContent = page.length === 0 ? "none"
      : `${first + 1} to ${first + page.length} of ${order.length.toLocaleString("en")}`;
    previous.disabled = first === 0;
    next.disabled = first + rowsPerPage >= order.length;
  }

  function arrange(change) {
    Object.assign(view, change);
    const keys = Float64Array.from(set.scores, (_, index) => {
      const key = view.column.key(index);
      return key === null ? Number.MAX_VALUE : view.direction * key;
    });
    order = [...set.scores.keys()].filter(resultFilter(set, columns, view.filter));
    order.sort((a, b) => keys[a] - keys[b]);
    show(0);
  }

  const filter = html("input", { type: "search", "aria-label": "Filter",
    placeholder: "name=value, or a kind of failure",
    input: (event) => arrange({ filter: event.target.value }) });
  arrange({});
  return [html("div", { class: "controls" }, filter, previous, next, position), table];
}

function failureList(set) {
  if (set.failures.length === 0) return faint("None failed.");
  return set.failures.map(({ kind, count, config, message }) =>
    html("details", {}, html("summary", {}, `${kind}: ${count.toLocaleString("en")}`),
      html("pre", {}, `For example ${config}\n${message}`)));
}
