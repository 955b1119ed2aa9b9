"use strict";
(() => {
  const collator = new Intl.Collator(undefined, {numeric: true});

  // Quantities start with the largest, text with the first. Cells without a value stay at the bottom.
  function sortBy(heading) {
    const numeric = heading.classList.contains("n");
    const previous = heading.getAttribute("aria-sort");
    const descending = previous ? previous === "ascending" : numeric;
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");

    const body = heading.closest("table").tBodies[0];
    const rows = Array.from(body.rows, (row) => {
      const cell = row.cells[heading.cellIndex];
      return {row, key: numeric ? Number(cell.dataset.v) : cell.textContent};
    });
    const sign = descending ? -1 : 1;
    rows.sort(numeric ? (a, b) => isNaN(a.key) - isNaN(b.key) || sign * (a.key - b.key)
                      : (a, b) => sign * collator.compare(a.key, b.key));
    body.replaceChildren();
    for (const {row} of rows) body.append(row);
    heading.closest(".scroll").scrollTop = 0;
  }

  // The document listens, so that tables which a script adds later sort too.
  const sortByTarget = ({target}) => target.matches?.("table.sortable th") && sortBy(target);
  document.addEventListener("click", sortByTarget);
  document.addEventListener("keydown", (event) => event.key === "Enter" && sortByTarget(event));
})();
