// Sorting and filtering, which the address keeps. Without this script, the pages still show everything.
const table = document.getElementById("board");
if (table) {
  const body = table.querySelector(".entries");
  const rows = [...body.rows];
  const name = document.getElementById("name");
  const kind = document.getElementById("kind");
  const intervals = document.getElementById("intervals");
  const REVERSE = { ascending: "descending", descending: "ascending" };

  // "GPT-2", "gpt 2" and "gpt2" are one name.
  const bare = (text) => text.normalize("NFKD").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

  const buttons = new Map();
  for (const button of table.tHead.querySelectorAll("button")) {
    const key = bare(button.textContent);
    buttons.set(buttons.has(key) ? `${key}-${buttons.size}` : key, button);
  }

  function keep(changes) {
    const address = new URL(location);
    for (const [key, value] of Object.entries(changes)) {
      if (value) address.searchParams.set(key, value);
      else address.searchParams.delete(key);
    }
    history.replaceState(null, "", address);
  }

  function sort(button, order) {
    const header = button.closest("th");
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
    const wanted = name.value.replace(/^\s*(https?:\/\/)?(huggingface|hf)\.co\//, "").split(/\s+/).map(bare);
    for (const row of rows) {
      const { value, id } = row.querySelector(".model").dataset;
      const isNamed = wanted.every((word) => bare(value).includes(word) || bare(id).includes(word));
      row.hidden = !isNamed || (kind.value !== "" && row.dataset.kind !== kind.value);
    }
    table.classList.toggle("no-intervals", !intervals.checked);
    const count = rows.filter((row) => !row.hidden).length;
    document.getElementById("count").value = `${count} of ${rows.length} ${rows.length === 1 ? "model" : "models"}`;
  }

  function followAddress() {
    const asked = new URLSearchParams(location.search);
    name.value = asked.get("name") ?? "";
    kind.selectedIndex = Math.max(0, [...kind.options].findIndex((option) => option.value === asked.get("kind")));
    intervals.checked = asked.get("intervals") !== "off";
    filter();
    const button = buttons.get(asked.get("sort"));
    if (button) sort(button, Object.hasOwn(REVERSE, asked.get("order")) ? asked.get("order") : button.dataset.first);
  }

  for (const [key, button] of buttons) {
    button.addEventListener("click", () => {
      const order = REVERSE[button.closest("th").getAttribute("aria-sort")] ?? button.dataset.first;
      sort(button, order);
      keep({ sort: key, order });
    });
  }
  kind.form.addEventListener("input", () => {
    filter();
    keep({ name: name.value, kind: kind.value, intervals: intervals.checked ? "" : "off" });
  });
  kind.form.addEventListener("submit", (event) => event.preventDefault());
  kind.form.hidden = false;
  followAddress();
}

// Paper cannot be clicked, so whatever is folded away is printed open.
window.addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  for (const details of folded) details.open = true;
  window.addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
