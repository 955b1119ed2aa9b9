"use strict";
(() => {
  const byId = (id) => document.getElementById(id);
  const {tags, metrics, values, scopes, names, sources} = JSON.parse(byId("metrics").textContent);
  const batch = 200;
  const linesAround = 1000;

  // Rows are numbered depth first, so a row's descendants follow it.
  const rowCount = scopes.length / 6;
  const tagOf = (row) => tags[scopes[6 * row]];
  const endOf = (row) => row + 1 + scopes[6 * row + 1];
  const nameOf = (row) => names[scopes[6 * row + 2]];
  const fileOf = (row) => scopes[6 * row + 3];
  const firstLine = (row) => scopes[6 * row + 4];
  const lastLine = (row) => firstLine(row) + scopes[6 * row + 5];
  const valueOf = (row, metric) => values[row * metrics.length + metric] ?? null;
  const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

  const firstMetric = metrics.findIndex(({sorts}) => sorts);
  const state = {metric: firstMetric, descending: true, selected: 0};
  const shown = new Map();  // For each open row, and for "lines", how many children are listed.
  const sortedChildren = new Map();

  function compare(one, other) {
    const [mine, theirs] = state.metric < 0 ? [null, null] : [valueOf(one, state.metric), valueOf(other, state.metric)];
    const sign = state.descending ? -1 : 1;
    const byName = (nameOf(one) > nameOf(other)) - (nameOf(one) < nameOf(other)) || firstLine(one) - firstLine(other);
    if (state.metric < 0) return sign * byName;
    return (mine === null) - (theirs === null) || sign * (mine - theirs) || byName;
  }

  function childrenOf(parent) {
    if (!sortedChildren.has(parent)) {
      const children = [];
      if (parent === "lines") {
        for (let row = 0; row < rowCount; row++) if (tagOf(row) === "S") children.push(row);
      } else {
        for (let row = parent + 1; row < endOf(parent); row = endOf(row)) children.push(row);
      }
      sortedChildren.set(parent, children.sort(compare));
    }
    return sortedChildren.get(parent);
  }

  function add(parent, tag, text = "", className = "") {
    return parent.appendChild(Object.assign(document.createElement(tag), {textContent: text, className}));
  }

  function valueText(value) {
    if (value === null) return "";
    const size = Math.abs(value);
    if (size >= 1e15 || (size > 0 && size < 1e-4)) return value.toExponential(3);
    return size >= 1000 ? Math.round(value).toLocaleString("en") : String(Number(value.toPrecision(4)));
  }

  function labelOf(row) {
    const range = lastLine(row) > firstLine(row) ? `${firstLine(row)}-${lastLine(row)}` : `${firstLine(row)}`;
    if (byId("flat").checked) return `${baseName(names[fileOf(row)])}:${range}`;
    if (tagOf(row) === "L") return `loop ${range}`;
    if (tagOf(row) === "S") return `line ${range}`;
    return ["F", "LM"].includes(tagOf(row)) ? baseName(nameOf(row)) : nameOf(row) || range;
  }

  function addRow(body, row, depth) {
    const line = add(body, "tr", "", row === state.selected ? "selected" : "");
    line.dataset.row = row;
    const cell = add(line, "td");
    cell.style.paddingLeft = `${4 + 16 * depth}px`;
    cell.title = nameOf(row) || names[fileOf(row)];
    const fold = add(cell, "button", "", "fold");
    fold.disabled = endOf(row) === row + 1;
    fold.setAttribute("aria-label", "Fold or unfold");
    fold.setAttribute("aria-expanded", shown.has(row));
    if (!["L", "S"].includes(tagOf(row))) add(cell, "span", `${tagOf(row)} `, "tag");
    cell.append(labelOf(row));
    metrics.forEach(({percent}, metric) => {
      const [value, whole] = [valueOf(row, metric), valueOf(0, metric)];
      add(line, "td", valueText(value), "n").title = value ?? "undefined";
      if (percent) add(line, "td", value === null || !whole ? "" : ((100 * value) / whole).toFixed(2), "n percent");
    });
    addChildren(body, row, depth + 1);
  }

  function addChildren(body, parent, depth) {
    if (!shown.has(parent)) return;
    const children = childrenOf(parent);
    for (const child of children.slice(0, shown.get(parent))) addRow(body, child, depth);
    if (children.length <= shown.get(parent)) return;
    const more = add(add(body, "tr"), "td", `Show more of ${children.length.toLocaleString("en")}`, "more");
    more.style.paddingLeft = `${24 + 16 * depth}px`;
    more.addEventListener("click", () => {
      shown.set(parent, shown.get(parent) + batch);
      drawTree();
    });
  }

  function drawTree() {
    for (const heading of document.querySelectorAll("#tree th[data-metric]")) {
      heading.removeAttribute("aria-sort");
      if (Number(heading.dataset.metric) !== state.metric) continue;
      heading.setAttribute("aria-sort", state.descending ? "descending" : "ascending");
    }
    const body = document.querySelector("#tree tbody");
    body.replaceChildren();
    if (byId("flat").checked) addChildren(body, "lines", 0);
    else addRow(body, 0, 0);
  }

  // A line that several statements share shows no value: ratios do not add up.
  function valuesByLine(file) {
    const byLine = new Map();
    for (let row = 0; row < rowCount && state.metric >= 0; row++) {
      if (fileOf(row) !== file || tagOf(row) !== "S") continue;
      byLine.set(firstLine(row), byLine.has(firstLine(row)) ? "*" : valueText(valueOf(row, state.metric)));
    }
    return byLine;
  }

  function drawSource() {
    const row = state.selected;
    const [pane, body] = [byId("source"), document.querySelector("#source tbody")];
    const [name, text] = [names[fileOf(row)], sources[fileOf(row)]];
    byId("source-name").textContent = !name ? "No source file" : text === undefined ? `${name} (not available)` : name;
    body.replaceChildren();
    if (text === undefined) return;

    const lines = text.replace(/\n$/, "").split("\n");
    const byLine = valuesByLine(fileOf(row));
    const [first, last] = [Math.max(1, firstLine(row) - linesAround), Math.min(lines.length, firstLine(row) + linesAround)];
    if (first > 1 || last < lines.length) byId("source-name").append(`, lines ${first} to ${last} of ${lines.length}`);
    for (let number = first; number <= last; number++) {
      const line = add(body, "tr", "", number >= firstLine(row) && number <= lastLine(row) ? "selected" : "");
      add(line, "td", byLine.get(number), "n value");
      add(line, "td", number, "n");
      add(line, "td", lines[number - 1]);
    }
    pane.scrollTop = (body.querySelector(".selected")?.offsetTop ?? 0) - pane.clientHeight / 3;
  }

  function draw() {
    drawTree();
    drawSource();
  }

  // It follows the largest value, however the rows are sorted. While they are sorted by name, the first metric leads.
  function hottestChild(parent) {
    const metric = state.metric >= 0 ? state.metric : Math.max(firstMetric, 0);
    const heat = (row) => valueOf(row, metric) ?? -Infinity;
    return childrenOf(parent).reduce((hottest, row) => (heat(row) > heat(hottest) ? row : hottest));
  }

  function openHotPath() {
    byId("flat").checked = false;
    for (state.selected = 0; childrenOf(state.selected).length > 0; ) {
      const [parent, child] = [state.selected, hottestChild(state.selected)];
      shown.set(parent, Math.max(shown.get(parent) ?? batch, childrenOf(parent).indexOf(child) + 1));
      state.selected = child;
    }
    draw();
    const pane = byId("tree");
    pane.scrollTop = document.querySelector("#tree .selected").offsetTop - pane.clientHeight / 2;
  }

  function addHeading(text, metric, className) {
    const heading = add(document.querySelector("#tree thead tr"), "th", text, className);
    const sort = () => {
      state.descending = metric === state.metric ? !state.descending : metric >= 0;
      state.metric = metric;
      sortedChildren.clear();
      draw();
      byId("tree").scrollTop = 0;
    };
    heading.addEventListener("click", sort);
    heading.addEventListener("keydown", ({key}) => key === "Enter" && sort());
    heading.tabIndex = 0;
    return heading;
  }

  addHeading("Scope", -1, "").dataset.metric = -1;
  metrics.forEach(({heading, percent}, metric) => {
    addHeading(heading, metric, "n").dataset.metric = metric;
    if (percent) addHeading("%", metric, "n");
  });

  document.querySelector("#tree tbody").addEventListener("click", ({target}) => {
    const row = Number(target.closest("tr")?.dataset.row);
    if (Number.isNaN(row)) return;
    const folds = target.matches(".fold");
    if (folds && shown.has(row)) shown.delete(row);
    else if (endOf(row) > row + 1 && !shown.has(row)) shown.set(row, batch);
    state.selected = row;
    draw();
    if (folds) document.querySelector("#tree .selected .fold").focus();
  });
  byId("hot-path").addEventListener("click", openHotPath);
  byId("flat").addEventListener("change", drawTree);
  byId("fold-all").addEventListener("click", () => {
    shown.clear();
    shown.set("lines", batch);
    drawTree();
  });
  shown.set("lines", batch);
  openHotPath();
})();
