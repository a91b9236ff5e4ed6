// Sorting and filtering. Without it, the pages still show everything.
const table = document.getElementById("board");
if (table) {
  const body = table.querySelector(".entries");
  const rows = [...body.rows];
  const name = document.getElementById("name");
  const kind = document.getElementById("kind");
  const intervals = document.getElementById("intervals");

  function sort(button) {
    const header = button.closest("th");
    const reverse = { ascending: "descending", descending: "ascending" };
    const order = reverse[header.getAttribute("aria-sort")] ?? button.dataset.first;
    for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", order);

    const value = (row) => row.cells[header.cellIndex].dataset.value;
    const compare = header.classList.contains("model") ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
    const sign = order === "ascending" ? 1 : -1;
    const known = rows.filter((row) => value(row) !== undefined).sort((a, b) => sign * compare(value(a), value(b)));
    // What has no figure is neither best nor worst, so it goes last either way.
    body.append(...known, ...rows.filter((row) => value(row) === undefined));
  }

  function filter() {
    const wanted = name.value.trim().toLowerCase();
    for (const row of rows) {
      const isNamed = row.querySelector(".model").dataset.value.toLowerCase().includes(wanted);
      row.hidden = !isNamed || (kind.value !== "" && row.dataset.kind !== kind.value);
    }
    table.classList.toggle("no-intervals", !intervals.checked);
    document.getElementById("count").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} models`;
  }

  for (const button of table.tHead.querySelectorAll("button")) button.addEventListener("click", () => sort(button));
  kind.form.addEventListener("input", filter);
  kind.form.addEventListener("submit", (event) => event.preventDefault());
  kind.form.hidden = false;
  // After Back, the browser restores the controls without an event.
  window.addEventListener("pageshow", filter);
}

// Paper cannot be clicked, so whatever is folded away is printed open.
window.addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  for (const details of folded) details.open = true;
  window.addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
