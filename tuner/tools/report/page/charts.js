// The charts of one device's results. A failed result has its kind in place of a score.

function scoreText(set, score) {
  const digits = (number) => String(Number(number.toPrecision(3)));
  if (set.objective !== "time") return digits(score);
  if (score >= 1000) return `${digits(score / 1000)} s`;
  return score >= 1 ? `${digits(score)} ms` : `${digits(score * 1000)} µs`;
}

function isValid(set, index) {
  return index !== null && typeof set.scores[index] === "number";
}

function isBetter(set, a, b) {
  return set.maximise ? a > b : a < b;
}

function sortedScores(scores) {
  return Float64Array.from(scores.filter((score) => typeof score === "number")).sort();
}

function logScale(low, high, from, to) {
  const [start, end] = [Math.log(low) - 0.01, Math.log(high) + 0.01];
  const scale = (number) => from + ((Math.log(number) - start) / (end - start)) * (to - from);
  scale.at = (share) => low * (high / low) ** share;
  return scale;
}

function label(x, y, anchor, text, kind = null) {
  return shape("text", { x, y, "text-anchor": anchor, class: kind }, text);
}

function line(x1, y1, x2, y2, kind) {
  return shape("line", { x1, y1, x2, y2, class: kind });
}

function chart(width, height, title, ...children) {
  return shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title },
    children);
}

function scoreRules(set, y, left, right, steps) {
  return Array.from({ length: steps + 1 }, (_, step) => {
    const score = y.at(step / steps);
    return [line(left, y(score), right, y(score), "grid"),
      label(left - 6, y(score) + 4, "end", scoreText(set, score))];
  });
}

function spreadChart(set) {
  const [left, right, top, bottom, bins] = [44, 570, 34, 190, 60];
  const sorted = sortedScores(set.scores);
  const x = logScale(sorted[0], sorted.at(-1), left, right);
  const width = (right - left) / bins;
  const counts = new Array(bins).fill(0);
  for (const score of sorted) counts[Math.min(bins - 1, Math.floor((x(score) - left) / width))]++;
  const most = Math.max(...counts);
  const bars = counts.map((count, bin) => {
    const height = count && Math.max(1, (count / most) * (bottom - top));
    return shape("rect",
      { class: "bar", x: left + bin * width, y: bottom - height, width: width - 1, height },
      shape("title", {}, `${count} near ${scoreText(set, x.at((bin + 0.5) / bins))}`));
  });
  const marks = [["winner", set.winner, 11], ["default", set.byDefault, 25]]
    .filter(([, index]) => isValid(set, index))
    .map(([kind, index, y]) => {
      const at = x(set.scores[index]);
      const side = at > (left + right) / 2 ? -1 : 1;
      const text = `${kind} ${scoreText(set, set.scores[index])}`;
      return [line(at, y - 9, at, bottom, kind),
        label(at + 5 * side, y, side > 0 ? "start" : "end", text, kind)];
    });
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) =>
    label(x(x.at(share)), bottom + 16, "middle", scoreText(set, x.at(share))));
  return chart(600, 212, "Spread of results", line(left, bottom, right, bottom, "grid"),
    label(left - 6, top + 8, "end", most), label(left - 6, bottom, "end", 0), bars, marks, ticks);
}

function progressChart(set) {
  const [left, right, top, bottom] = [64, 570, 12, 190];
  const steps = [];
  set.scores.forEach((score, index) => {
    if (!isValid(set, index)) return;
    if (steps.length === 0 || isBetter(set, score, steps.at(-1).score)) steps.push({ index, score });
  });
  const range = sortedScores(steps.map((step) => step.score));
  const y = logScale(range[0], range.at(-1), bottom, top);
  const count = set.scores.length;
  const x = logScale(1, count, left, right);
  const path = steps.map(({ index, score }, i) =>
    i === 0 ? `M${x(index + 1)} ${y(score)}` : `H${x(index + 1)}V${y(score)}`);
  const ticks = [count];
  for (let tick = 1; x(tick) < x(count) - 40; tick *= 10) ticks.push(tick);
  const last = steps.at(-1);
  return chart(600, 212, "Best so far", scoreRules(set, y, left, right, 4),
    ticks.map((tick) => label(x(tick), bottom + 16, "middle", tick.toLocaleString("en"))),
    shape("path", { class: "trace", d: `${path.join("")}H${x(count)}` }),
    shape("circle", { class: "winner", cx: x(last.index + 1), cy: y(last.score), r: 4 },
      shape("title", {}, `${scoreText(set, last.score)} after ${last.index + 1}`)));
}

// A long list of values is drawn in runs of neighbours, so that a chart's size has a bound.
function bandsOf(parameter, most) {
  const run = Math.ceil(parameter.values.length / most);
  const names = [];
  for (let first = 0; first < parameter.values.length; first += run) {
    names.push(parameter.values[first] + (run > 1 ? "…" : ""));
  }
  return { names, of: (index) => Math.floor(parameter.choices[index] / run) };
}

function effectChart(set, parameter, range) {
  const [left, right, top, bottom] = [58, 296, 8, 120];
  const bands = bandsOf(parameter, 40);
  const groups = bands.names.map(() => []);
  set.scores.forEach((score, index) => groups[bands.of(index)].push(score));
  const y = logScale(range[0], range[1], bottom, top);
  const width = (right - left) / groups.length;
  const longest = Math.min(12, Math.max(...bands.names.map((name) => name.length)));
  const every = Math.ceil((longest * 7 + 4) / width);
  const boxes = groups.map((scores, band) => {
    const x = left + (band + 0.5) * width;
    const name = band % every ? null : label(x, bottom + 16, "middle", bands.names[band].slice(0, 12));
    const sorted = sortedScores(scores);
    if (sorted.length === 0) return name;
    const at = (share) => sorted[Math.round(share * (sorted.length - 1))];
    const best = at(set.maximise ? 1 : 0);
    const half = Math.min(12, width * 0.35);
    const summary = `best ${scoreText(set, best)}, median ${scoreText(set, at(0.5))}`;
    return shape("g", {}, name,
      shape("title", {}, `${bands.names[band]}: ${summary}, of ${sorted.length}`),
      line(x, y(at(0)), x, y(at(1)), "grid"),
      shape("rect", { class: "bar", x: x - half, y: y(at(0.75)), width: 2 * half,
        height: y(at(0.25)) - y(at(0.75)) }),
      line(x - half, y(at(0.5)), x + half, y(at(0.5)), "median"),
      shape("circle", { class: band === bands.of(set.winner) && "winner", cx: x, cy: y(best),
        r: band === bands.of(set.winner) ? 4 : 2 }));
  });
  const share = parameter.importance === null ? "" : ` ${Math.round(100 * parameter.importance)}%`;
  return html("div", {}, html("h3", {}, parameter.name, html("span", { class: "faint" }, share)),
    chart(300, 142, parameter.name, scoreRules(set, y, left, right, 2), boxes));
}

function effectCharts(set, parameters) {
  const sorted = sortedScores(set.scores);
  return html("div", { class: "multiples" },
    parameters.map((parameter) => effectChart(set, parameter, [sorted[0], sorted.at(-1)])));
}

function heatTable(set, across, down) {
  const [columns, rows] = [bandsOf(across, 32), bandsOf(down, 32)];
  const best = rows.names.map(() => columns.names.map(() => null));
  set.scores.forEach((score, index) => {
    const [row, column] = [best[rows.of(index)], columns.of(index)];
    const known = typeof row[column] === "number";
    if (!known || (isValid(set, index) && isBetter(set, score, row[column]))) row[column] = score;
  });
  const cell = (score) => {
    if (score === null) return html("td", { title: "not measured" });
    if (typeof score !== "number") return html("td", { title: score }, "×");
    const share = (set.scores[set.winner] / score) ** (set.maximise ? -1 : 1);
    return html("td", { style: heatStyle(share), title: scoreText(set, score) },
      Math.round(100 * share));
  };
  return html("table", { class: "map" },
    html("tr", {}, html("th"), columns.names.map((name) => html("th", {}, name))),
    best.map((scores, row) => html("tr", {}, html("th", {}, rows.names[row]), scores.map(cell))));
}

function heatMap(set, parameters) {
  // At first the two that matter most, but a larger map says more than one of two by two.
  const weight = (i) => (parameters[i].importance ?? 1) * Math.min(8, parameters[i].values.length) ** 2;
  const chosen = [...parameters.keys()].sort((a, b) => weight(b) - weight(a)).slice(0, 2);
  const holder = html("div");
  const draw = () => holder.replaceChildren(heatTable(set, ...chosen.map((i) => parameters[i])));
  const names = parameters.map((parameter) => parameter.name);
  const choosers = ["across", "down"].map((axis, i) =>
    html("label", {}, `${axis} `, chooser(axis, names, chosen[i], (choice) => {
      chosen[i] = choice;
      draw();
    })));
  draw();
  return [html("div", { class: "controls" }, choosers), holder];
}
