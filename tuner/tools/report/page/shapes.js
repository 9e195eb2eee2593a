// The maps of a dispatcher: a dot for each shape that was timed.

function variantColour(variant) {
  return `hsl(${(variant * 137.5) % 360} 62% ${[42, 60, 74][variant % 3]}%)`;
}

function configText(config) {
  return Object.entries(config).map(([name, value]) => `${name}=${value}`).join(" ");
}

// The first two dimensions that vary give the axes. With one alone, `otherwise` gives the second.
function shapeMap(title, points, colourOf, textOf, otherwise) {
  const [left, right, top, bottom] = [64, 580, 12, 330];
  const axes = Object.keys(points[0].problem)
    .filter((name) => points.every((point) => typeof point.problem[name] === "number"))
    .filter((name) => points.some((point) => point.problem[name] !== points[0].problem[name]))
    .map((name) => ({ name, of: (point) => Math.max(point.problem[name], 0.5) }));
  if (axes.length === 0) axes.push({ name: "shape", of: (point) => points.indexOf(point) + 1 });
  axes.push(otherwise);
  const scaleOf = (axis, from, to) => {
    const values = sortedScores(points.map(axis.of));
    return logScale(values[0], values.at(-1), from, to);
  };
  const [x, y] = [scaleOf(axes[0], left, right), scaleOf(axes[1], bottom, top)];
  const digits = (number) => Number(number.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 6 });
  const rules = [0, 0.25, 0.5, 0.75, 1].map((share) => [
    line(left, y(y.at(share)), right, y(y.at(share)), "grid"),
    label(left - 8, y(y.at(share)) + 4, "end", digits(y.at(share))),
    label(x(x.at(share)), bottom + 18, "middle", digits(x.at(share)))]);
  const dots = points.map((point) => shape("circle",
    { cx: x(axes[0].of(point)), cy: y(axes[1].of(point)), r: 5, style: `fill: ${colourOf(point)}` },
    shape("title", {}, `${configText(point.problem)}: ${textOf(point)}`)));
  return chart(600, 370, title, rules, dots,
    label((left + right) / 2, bottom + 36, "middle", `${axes[0].name} across, ${axes[1].name} up`));
}

function heatColour(share) {
  return heatStyle(share).match(/rgb\(.*?\)/)[0];
}

// From orange for the least to blue for the greatest, on a logarithmic scale.
function colourScale(points, of) {
  const values = sortedScores(points.map(of));
  const place = logScale(values[0], values.at(-1), 0, 1);
  return (point) => heatColour(Math.sqrt(place(of(point))));
}

function dispatcherCards(dispatcher) {
  const points = dispatcher.shapes;
  if (points.length === 0) return [card("variants", "half", "Shapes", faint("The map's file is missing."))];
  const time = { name: "milliseconds", of: (point) => point.time_ms };
  const timeText = (point) => scoreText({ objective: "time" }, point.time_ms);
  const size = (point) => Object.values(point.problem)
    .reduce((product, value) => product * (typeof value === "number" ? Math.max(value, 1) : 1), 1);
  const legend = dispatcher.variants.map((variant, i) => html("p", { class: "faint" },
    html("span", { style: `color: ${variantColour(i + 1)}` }, "● "), `${i + 1}: ${configText(variant.config)}`));
  const cards = [
    card("variants", "half", "The variant at each shape",
      shapeMap("Variants", points, (point) => variantColour(point.variant),
        (point) => `variant ${point.variant}`, time), legend),
    card("speeds", "half", "The speed at each shape",
      shapeMap("Speeds", points, colourScale(points, (point) => size(point) / point.time_ms),
        (point) => `${timeText(point)}, ${(100 * point.share).toFixed(0)}% of the best found`, time),
      faint("The product of the sizes over the time, from orange for the slowest to blue for the fastest."))];
  const pairs = dispatcher.against_first;
  if (pairs.length > 0) {
    const speed = { name: "speed", of: (pair) => pair.speed };
    cards.push(card("parting", "half", "Against the first device",
      shapeMap("Against the first device", pairs, colourScale(pairs, speed.of),
        (pair) => `${pair.speed.toFixed(2)}x, with ${pair.same_config ? "the same" : "another"} variant`, speed),
      faint("Blue where this device gains most on the first, and orange where it gains least.")));
  }
  return cards;
}
