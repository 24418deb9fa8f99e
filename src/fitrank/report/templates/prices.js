// A stop is a position in `thresholds`. Three more follow them: flagging EVERY row, the SAVED
// model's own answers, and flagging NONE.
{
  const one = (selector, within = document) => within.querySelector(selector);
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const { thresholds, counts, units, start, used, flagged, breakEven, limit } = JSON.parse(
    one("#stops").textContent,
  );
  const [EVERY, SAVED, NONE] = [0, 1, 2].map((more) => thresholds.length + more);
  const CELLS = Object.keys(counts);
  const STOPS = [...thresholds.keys()];
  const form = one("#prices");
  const slider = one("#slider");
  const byCell = (valueOf) => Object.fromEntries(CELLS.map((cell) => [cell, valueOf(cell)]));
  const sum = (values) => values.reduce((a, b) => a + b, 0);
  const nRows = sum(CELLS.map((cell) => counts[cell][SAVED]));
  const original = byCell((cell) => Number(form.elements[cell].defaultValue));
  const savedThreshold = one('[data-figure="threshold"]').textContent;
  let prices = original;

  // Numbers are written as the rest of the page has them.
  const format = (value, options) =>
    Number(value.toPrecision(12)).toLocaleString("en-US", {
      roundingMode: "halfEven",
      signDisplay: "negative",
      ...options,
    });
  const fixed = (value, digits) =>
    format(value, { minimumFractionDigits: digits, maximumFractionDigits: digits });
  const significant = (value, digits) => format(value, { maximumSignificantDigits: digits });
  const figure = (value, like = value) => {
    const power = Math.floor(Math.log10(Math.abs(like) || 1));
    if (power < -5 || power >= 12) return value.toExponential(2);
    return fixed(value, Math.max(0, 3 - power - (power < 0)));
  };
  const rate = (value) => (Number.isNaN(value) ? "–" : fixed(value, 3));
  const amount = (rows) => (rows >= 10 ? fixed(rows, 0) : significant(rows, 2));

  // What a cell's price multiplies: its rows, or their total in the price's column.
  const charged = (cell, stop) => (units[cell] ?? counts[cell])[stop];
  const costAt = (stop) => sum(CELLS.map((cell) => prices[cell] * charged(cell, stop))) / nRows;

  function ratesOf(hits, misses, alarms, cleared) {
    const recall = hits / (hits + misses);
    const flagRate = (hits + alarms) / nRows;
    return {
      recall,
      gain: recall,
      lift: recall / flagRate,
      flag_rate: flagRate,
      precision: hits / (hits + alarms),
      false_positive_rate: alarms / (alarms + cleared),
      f1: (2 * hits) / (2 * hits + misses + alarms),
    };
  }

  // [true class][answer], with the classes in the order of the page's tables.
  function matrixAt(stop) {
    const at = byCell((cell) => counts[cell][stop]);
    const rows = [
      [at.true_negative, at.false_positive],
      [at.false_negative, at.true_positive],
    ];
    return flagged ? rows : rows.map((row) => row.reverse()).reverse();
  }

  const ratesAt = (stop, own = flagged) => {
    const [matrix, other] = [matrixAt(stop), 1 - own];
    return ratesOf(matrix[own][own], matrix[own][other], matrix[other][own], matrix[other][other]);
  };

  function allowed(stop) {
    const reached = ratesAt(stop)[limit.kind];
    return limit.kind === "flag_rate" ? reached <= limit.level : reached >= limit.level;
  }

  // What a miss and a false alarm cost beyond the right answer, for an average row.
  function stakes() {
    const each = byCell((cell) => {
      const stop = cell.endsWith("positive") ? EVERY : NONE;
      return (prices[cell] * charged(cell, stop)) / counts[cell][stop];
    });
    return [each.false_negative - each.true_positive, each.false_positive - each.true_negative];
  }

  function stopForPrices(miss, alarm) {
    const within = limit ? STOPS.filter(allowed) : STOPS;
    const stops = within.length ? within : STOPS;
    const even = alarm / (miss + alarm);
    const losses = stops.map(breakEven ? (stop) => Math.abs(thresholds[stop] - even) : costAt);
    const least = Math.min(...losses);
    const best = stops.filter((_, index) => losses[index] === least);
    return best[best.length >> 1];
  }

  function draw(parent, name, attributes) {
    const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", name));
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    return element;
  }

  function place(scale, value) {
    const [low, high, log] = JSON.parse(scale);
    const share = ((log ? Math.log10(value) : value) - low) / (high - low);
    return 100 * Math.min(Math.max(share, 0), 1);
  }

  function moveCursor(area, figures) {
    one(".cursor", area)?.remove();
    const [across, upward] = area.dataset.follows.split(" ").map((name) => figures[name]);
    if (!Number.isFinite(across) || Number.isNaN(upward)) return;
    const x = `${place(area.dataset.x, across)}%`;
    if (upward === undefined) draw(area, "line", { class: "cursor", x1: x, x2: x, y2: "100%" });
    else {
      const y = `${100 - place(area.dataset.y, upward)}%`;
      draw(area, "circle", { class: "cursor", cx: x, cy: y, r: 6.5 });
    }
  }

  function drawCosts() {
    const [area, costs] = [one('[data-chart="cost"] .area'), STOPS.map(costAt)];
    const [least, most] = [Math.min(...costs), Math.max(...costs)];
    const margin = 0.05 * (most - least) || 1;
    const [low, high] = [least - margin, most + margin];
    const height = (cost) => 100 - place(`[${low}, ${high}]`, cost);
    const points = costs.map((cost, stop) => [place(area.dataset.x, thresholds[stop]), height(cost)]);
    one("polyline", area).setAttribute("points", points.join(" "));

    const unit = 10 ** Math.floor(Math.log10((high - low) / 5));
    const step = unit * [1, 2, 5, 10].find((multiple) => (high - low) / (unit * multiple) <= 5);
    const ticks = one(".upward", area);
    ticks.replaceChildren();
    for (let count = Math.ceil(low / step); count * step <= high; count++) {
      const y = `${height(count * step)}%`;
      draw(ticks, "line", { class: "rule", x2: "100%", y1: y, y2: y });
      const label = draw(ticks, "text", { x: -6, y, dy: 4, "text-anchor": "end" });
      label.textContent = format(count * step, { notation: "compact", maximumSignificantDigits: 5 });
    }
    const widest = Math.max(...all("text", ticks).map((label) => label.textContent.length));
    area.parentElement.style.paddingLeft = `${widest + 1}ch`;
  }

  function fillTable(name, cellsOfClass) {
    for (const [code, row] of all(`[data-chart="${name}"] tbody tr`).entries()) {
      for (const [index, [text, shade]] of cellsOfClass(code).entries()) {
        row.cells[index + 1].textContent = text;
        row.cells[index + 1].style.setProperty("--shade", shade || 0);
      }
    }
  }

  // A fixed answer need not keep to the run's limit, and would then be no fair rival.
  function rivals(stop, cost) {
    const fixedAnswers = [EVERY, NONE].filter((each) => !limit || allowed(each));
    const [best] = fixedAnswers.sort((a, b) => costAt(a) - costAt(b));
    const names = { [SAVED]: "The saved model", [EVERY]: "Flagging every row", [NONE]: "Flagging no row" };
    return [SAVED, best]
      .filter((each) => each !== undefined && each !== stop)
      .map((each) => `${names[each]} would cost ${figure(costAt(each), cost)}.`)
      .join(" ");
  }

  function show(stop) {
    const [matrix, cost] = [matrixAt(stop), costAt(stop)];
    const threshold = stop === SAVED ? used : thresholds[stop];
    const figures = { ...ratesAt(stop), threshold };
    const texts = {
      ...byCell((cell) => amount(counts[cell][stop])),
      threshold: threshold === used ? savedThreshold : significant(threshold, 3),
      cost: figure(cost),
      precision: rate(figures.precision),
      recall: rate(figures.recall),
      state: stop === SAVED ? "As saved" : "What if",
      against: rivals(stop, cost),
    };
    for (const each of all("[data-figure]")) each.textContent = texts[each.dataset.figure];
    slider.value = stop === SAVED ? start : stop;
    slider.setAttribute("aria-valuetext", texts.threshold);
    for (const area of all("[data-follows]")) moveCursor(area, figures);
    fillTable("confusion", (code) => matrix[code].map((n) => [amount(n), n / sum(matrix[code])]));
    fillTable("classes", (code) => {
      const { precision, recall, f1 } = ratesAt(stop, code);
      const scores = [precision, recall, f1].map((score) => [rate(score), 0.7 * score]);
      return [[amount(sum(matrix[code])), 0], ...scores];
    });
  }

  function reprice() {
    const typed = byCell((cell) => form.elements[cell].valueAsNumber);
    const problem = one("#problem");
    problem.textContent = "";
    if (!Object.values(typed).every((price) => Math.abs(price) <= 1e15)) {
      problem.textContent = "Give every price as a number, of at most 15 digits.";
      return;
    }
    const before = prices;
    prices = typed;
    const [miss, alarm] = stakes();
    if (!(miss >= 0 && alarm >= 0 && miss + alarm > 0)) {
      prices = before;
      problem.textContent = "A mistake must cost more than the right answer. A gain is negative.";
      return;
    }
    drawCosts();
    const unchanged = CELLS.every((cell) => prices[cell] === original[cell]);
    show(unchanged ? SAVED : stopForPrices(miss, alarm));
  }

  form.addEventListener("input", ({ target }) =>
    target === slider ? show(slider.valueAsNumber) : reprice(),
  );
  one("#restore").addEventListener("click", () => {
    form.reset();
    reprice();
  });
  one("fieldset", form).disabled = false;
  show(SAVED);
}
