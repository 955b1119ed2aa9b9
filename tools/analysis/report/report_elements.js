"use strict";
// What the report's scripts share. All text enters the page as text nodes, never as markup.
const elements = (() => {
  /** `children` may hold text, nodes, lists of them, and null or false for nothing. */
  function element(tag, attributes, ...children) {
    const node = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    for (const child of children.flat(Infinity)) if (child !== null && child !== undefined && child !== false) node.append(child);
    return node;
  }

  /** The explorer keeps what it shows in the address, so the browser's Back button works and a view can be passed on. */
  const addressOf = (target) => `#${new URLSearchParams(target)}`;
  const link = (target, ...children) => element("a", {href: addressOf(target)}, children);
  const count = (number, decimals = 0) => number.toLocaleString("en", {maximumFractionDigits: decimals});
  const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

  function duration(ns) {
    if (ns === null || ns === undefined) return "-";
    const [size, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "us"]].find(([size]) => Math.abs(ns) >= 0.9995 * size) ?? [1, "ns"];
    return `${size === 1 || Math.abs(ns / size) >= 999.5 ? count(ns / size) : (ns / size).toPrecision(3)} ${unit}`;
  }

  function exact(value, unit) {
    if (value === null || value === undefined) return "no data";
    if (unit === "ns") return `${count(value / 1e6, 6)} ms`;
    if (unit === "fraction") return `${count(100 * value, 4)}%`;
    return unit === "bytes" || unit === "bytes/s" ? `${count(value)} ${unit}` : count(value, 6);
  }

  const numberCell = (value, ...shown) => element("td", value === null ? {class: "n"} : {class: "n", "data-v": value}, shown);
  const timeCell = (ns) => numberCell(ns ?? null, duration(ns));

  /** Each row is a list of cells, or of what a cell of text holds. The first row tells which columns are numbers. */
  function table(id, headings, rows) {
    const cells = rows.map((row) => row.map((cell) => (cell?.tagName === "TD" ? cell : element("td", {}, cell))));
    const heads = headings.map((text, column) => element("th", {tabindex: 0, class: cells[0]?.[column].className ?? ""}, text));
    return element("div", {class: "scroll"},
                   element("table", {id, class: "sortable"}, element("thead", {}, element("tr", {}, heads)),
                           element("tbody", {}, cells.map((row) => element("tr", {}, row)))));
  }

  /** A bar whose parts are [class, from, to], on a scale from 0 to `full`. */
  function bar(full, parts, tip) {
    const percent = (value) => `${(100 * value) / (full || 1)}%`;
    const spans = parts.filter(([name, from, to]) => to > from || name === "mark").map(([name, from, to]) =>
      element("i", {class: name, style: `left:${percent(from)};width:${percent(to - from)}`}));
    return element("div", {class: "bar", "data-tip": tip}, spans);
  }

  const readJson = (node) => JSON.parse(node.textContent);
  return {element, addressOf, link, count, counted, duration, exact, numberCell, timeCell, table, bar,
          readJson, report: readJson(document.getElementById("report"))};
})();
