// The page: one comparison at a time, and within it one device's charts.

function setCards(set) {
  const cards = [];
  const parameters = set.parameters.filter((parameter) => parameter.values.length > 1)
    .sort((a, b) => b.importance - a.importance);
  if (set.winner !== null) {
    cards.push(card("spread", "half", "Spread of results", spreadChart(set)));
  }
  if (set.winnersOnly) {
    cards.push(card("kept", "half", "Best results alone",
      faint("This source keeps its finalists, and not the search that found them.")));
  } else if (set.winner !== null) {
    cards.push(card("progress", "half", "Best so far, by configurations tried", progressChart(set)));
    if (parameters.length > 0) {
      cards.push(card("effects", "whole", "Effect of each parameter", effectCharts(set, parameters),
        faint("For each value: the middle half of its results, their median, and a dot for the best.")));
    }
    if (parameters.length > 1) {
      cards.push(card("map", "half", "Two parameters", heatMap(set, parameters),
        faint("Each pair's best, in percent of the winner's speed. Empty: not measured. ×: all failed.")));
    }
  }
  if (!set.winnersOnly) cards.push(card("failures", "half", "Failures", failureList(set)));
  cards.push(card("results", "whole", "Results", resultsTable(set)));
  return cards;
}

function comparisonView(comparison) {
  const charts = html("div", { class: "cards" });
  const tabs = comparison.sets.map((set, i) => html("button", { click: () => choose(i) }, set.label));
  function choose(chosen) {
    tabs.forEach((tab, i) => tab.setAttribute("aria-pressed", i === chosen));
    const set = comparison.sets[chosen];
    charts.replaceChildren(...(set.variants ? dispatcherCards(set) : setCards(set)));
  }
  choose(0);
  return [sheetCards(comparison), html("div", { id: "tabs", class: "controls" }, tabs), charts];
}

function drawPage(data) {
  document.title = `warptune: ${data.title}`;
  const view = html("main");
  const choose = (i) => view.replaceChildren(...comparisonView(data.comparisons[i]));
  const titles = data.comparisons.map((comparison) => comparison.title);
  document.body.append(
    html("h1", {}, html("span", {}, "warptune"), data.title),
    html("h2", {}, titles.length > 1 ? chooser("Space and problem", titles, 0, choose) : titles[0]),
    view, html("h2", {}, data.devices.title), sheetCards(data.devices),
    faint("Bold rows differ between devices. ~ is within noise of the figure it is set against."));
  choose(0);
}

drawPage(JSON.parse(document.getElementById("data").textContent));
