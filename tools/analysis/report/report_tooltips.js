"use strict";
// Shows the exact value under the pointer, in tables and pictures, and lets a click on a picture open its rank or step.
(() => {
  const {element, addressOf, duration, exact, readJson, report} = elements;
  const tip = document.body.appendChild(element("div", {id: "tip", role: "tooltip", hidden: ""}));
  const charts = new Map();

  const unitsOfCells = [[/ (ns|us|ms|s|min|h)$/, "ns"], [/B\/s$/, "bytes/s"], [/B$/, "bytes"], [/%$/, "fraction"]];

  function describeCell(cell) {
    const unit = unitsOfCells.find(([pattern]) => pattern.test(cell.textContent))?.[1];
    return unit && {lines: [exact(Number(cell.dataset.v), unit)]};
  }

  /** The cells that lie within a pixel of a position, as several may share one. */
  function cellsNear(position, from, to, cells) {
    const at = (pixel) => Math.max(0, Math.min(cells - 1, Math.floor(((pixel - from) / (to - from)) * cells)));
    const reach = (to - from) / cells < 3 ? 1.5 : 0;
    return Array.from({length: at(position + reach) - at(position - reach) + 1}, (_, nth) => at(position - reach) + nth);
  }

  const largest = (items, valueOf) => items.reduce((best, item) => ((valueOf(item) ?? -Infinity) > (valueOf(best) ?? -Infinity) ? item : best));

  function describeMap({x, y, color, columns, values}, plot, point) {
    const column = cellsNear(point.x, plot.left, plot.right, columns)[0];
    const row = largest(cellsNear(point.y, plot.top, plot.bottom, values.length / columns), (row) => values[row * columns + column]);
    const value = `${color.label}: ${exact(values[row * columns + column], color.unit)}`;
    if (y.label === "Stage") {
      const rank = report.ranks.find(({stage, pipeline}) => stage === row && pipeline === column);
      return rank && {lines: [`Rank ${rank.rank}`, `Stage ${row} of pipeline ${column}`, value], target: {rank: rank.rank}};
    }
    const timeAt = (edge) => duration(x.min + ((x.max - x.min) * edge) / columns);
    const across = x.unit === "ns" ? `${timeAt(column)} to ${timeAt(column + 1)}` : `${x.label} ${x.categories[column]}`;
    return {lines: [`${y.label} ${y.categories[row]}`, across, value], target: y.label === "Rank" && {rank: y.categories[row]}};
  }

  function describeBars({x, y, series}, plot, point) {
    const height = (category) => series.reduce((sum, one) => sum + one.y[category], 0);
    const category = largest(cellsNear(point.x, plot.left, plot.right, x.categories.length), height);
    return {lines: [`Rank ${x.categories[category]}`, ...series.map((one) => `${one.name}: ${exact(one.y[category], y.unit)}`)],
            target: {rank: x.categories[category]}};
  }

  function describeLines({x, y, series}, plot, point) {
    const pixelOf = (value) => plot.one + (plot.ten - plot.one) * (x.logarithmic ? Math.log10(value) : (value - 1) / 9);
    const at = largest(series.flatMap((one) => one.x), (value) => -Math.abs(pixelOf(value) - point.x));
    const values = series.filter((one) => one.x.includes(at)).map((one) => `${one.name || y.label}: ${exact(one.y[one.x.indexOf(at)], y.unit)}`);
    return {lines: [`${x.label} ${exact(at, x.unit)}`, ...values], target: x.unit === "whole" && {step: at}};
  }

  /** A picture's values follow it in the page, and are parsed when they are first needed. */
  function describePicture(svg, {clientX, clientY}) {
    if (!charts.has(svg)) charts.set(svg, readJson(svg.closest("figure").nextElementSibling));
    const [left, top, right, bottom, one, ten] = svg.dataset.plot.split(" ").map(Number);
    const point = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    if (point.x < left || point.x > right || point.y < top || point.y > bottom) return null;
    const chart = charts.get(svg);
    return {map: describeMap, bars: describeBars, lines: describeLines}[chart.kind](chart, {left, top, right, bottom, one, ten}, point);
  }

  function describe(event) {
    const target = event.target.closest?.("figure svg, [data-tip], [data-v]");
    if (!target) return null;
    if (target.matches("svg")) return describePicture(target, event);
    return target.dataset.tip ? {lines: [target.dataset.tip]} : describeCell(target);
  }

  document.addEventListener("pointermove", (event) => {
    const found = describe(event);
    tip.hidden = !found;
    event.target.closest?.("figure")?.classList.toggle("leads-on", Boolean(found?.target));
    if (!found) return;
    tip.textContent = found.lines.join("\n");
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, document.documentElement.clientWidth - tip.offsetWidth - 4))}px`;
    const below = event.clientY + 18;
    tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : event.clientY - tip.offsetHeight - 8}px`;
  });
  document.addEventListener("click", (event) => {
    const target = describe(event)?.target;
    if (target) location.hash = addressOf(target);
  });
  for (const type of ["scroll", "hashchange"]) addEventListener(type, () => (tip.hidden = true), true);
})();
