"use strict";
// Everything from a run or a task enters the page as a text node, never as markup.
const PAGE_SIZE = 20;
const DARKEST_NATS = 15;
const byId = (id) => document.getElementById(id);
const unpacked = new Map();
let data;
let matches = [];
let page = 0;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function unpack(task) {
  if (!unpacked.has(task)) {
    const bytes = Uint8Array.from(atob(byId("items-" + task).textContent), (byte) => byte.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    unpacked.set(task, new Response(stream).json());
  }
  return unpacked.get(task);
}

function tokenized(text, pieces) {
  // Offsets count code points, as Python does.
  const characters = Array.from(text);
  const line = element("div", "text");
  let done = 0;
  const take = (length) => characters.slice(done, (done += length)).join("");
  for (let at = 0; at < pieces.length; at += 3) {
    line.append(take(pieces[at]));
    const token = element("span", "token");
    const nats = pieces[at + 2] / 100;
    token.textContent = take(pieces[at + 1]);
    token.dataset.surprisal = nats.toFixed(2);
    token.style.background = `rgb(230 120 20 / ${0.04 + 0.7 * Math.min(1, nats / DARKEST_NATS)})`;
    line.append(token);
  }
  line.append(take(characters.length));
  return line;
}

function stimulus(run, index, isFocus) {
  const facts = [
    isFocus && data.rating && element("strong", "", "widest gap"),
    data.correct[index] && element("strong", "", "correct"),
    run.score && element("span", "score", "score " + run.score[index].toFixed(4)),
    data.rating && element("span", "", "rating " + Number(data.rating[index].toFixed(2))),
    data.condition[index] && element("span", "", data.condition[index]),
    !data.counted[index] && element("span", "", "not in the headline"),
  ];
  const text = tokenized(data.text[index], run.tokens ? run.tokens[index] : []);
  return element("div", isFocus ? "stimulus focus" : "stimulus", element("div", "facts", ...facts.filter(Boolean)), text);
}

function item(run, [number, summary, focus], position) {
  const [name, members] = data.items[number];
  const snippet = element("span", "snippet", data.text[focus ?? members[0]]);
  const box = element("details", "", element("summary", "", element("strong", "", "Item " + name), ". " + summary, snippet));
  const shown = [...members];
  if (data.sortByScore) shown.sort((a, b) => data.counted[b] - data.counted[a] || run.score[b] - run.score[a]);
  let context;
  for (const index of shown) {
    if (context !== data.context[index]) {
      context = data.context[index];
      const turns = data.contexts[context].map((turn) => element("p", "", turn));
      if (turns.length) box.append(element("div", "context", ...turns));
    }
    box.append(stimulus(run, index, index === focus));
  }
  box.open = position === 0;
  return box;
}

const currentRun = () => data.runs[byId("model").selectedIndex];

function showPage(wanted) {
  const last = Math.max(0, Math.ceil(matches.length / PAGE_SIZE) - 1);
  page = Math.min(last, Math.max(0, wanted));
  const first = page * PAGE_SIZE;
  const shown = matches.slice(first, first + PAGE_SIZE);
  byId("list").replaceChildren(...shown.map((found, position) => item(currentRun(), found, position)));
  byId("status").textContent = shown.length
    ? `Items ${first + 1} to ${first + shown.length} of ${matches.length}`
    : "No item matches.";
  // A button that is really disabled would drop the keyboard's focus.
  byId("previous").ariaDisabled = page === 0;
  byId("next").ariaDisabled = page === last;
}

function showItems() {
  if (!data) return;
  const run = currentRun();
  const sought = byId("search").value.trim().toLowerCase();
  const holds = (text) => text.toLowerCase().includes(sought);
  const orders = {
    worst: () => run.order,
    best: () => [...run.order.slice(0, run.ordered).reverse(), ...run.order.slice(run.ordered)],
    data: () => [...run.order].sort((a, b) => a[0] - b[0]),
  };
  matches = orders[byId("order").value]().filter(([number]) => {
    const [name, members] = data.items[number];
    return holds(name) || members.some((i) => holds(data.text[i]) || data.contexts[data.context[i]].some(holds));
  });
  byId("rule").textContent = (byId("order").value === "worst" ? run.rule + " " : "") + run.scoring;
  byId("key").hidden = !run.tokens;
  showPage(0);
}

async function showTask() {
  const task = byId("task").value;
  byId("list").ariaBusy = true;
  const loaded = await unpack(task);
  if (task !== byId("task").value) return;
  data = loaded;
  const model = byId("model");
  const chosen = model.value;
  model.replaceChildren(...data.runs.map(({ label }) => new Option(label, label, false, label === chosen)));
  showItems();
  byId("list").ariaBusy = false;
}

byId("task").addEventListener("change", showTask);
for (const id of ["model", "order", "search"]) byId(id).addEventListener("input", showItems);
byId("previous").addEventListener("click", () => showPage(page - 1));
byId("next").addEventListener("click", () => showPage(page + 1));
for (const link of document.querySelectorAll("[data-task]")) {
  link.addEventListener("click", () => {
    byId("task").value = link.dataset.task;
    byId("search").value = "";
    showTask();
  });
}
// This late, so that a choice which the browser restores on reload is the one shown.
addEventListener("pageshow", showTask);
