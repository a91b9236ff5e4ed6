// Everything from a run or a task enters the page as a text node, never as markup.
const PAGE_SIZE = 20;
const DARKEST_NATS = 15;
const byId = (id) => document.getElementById(id);
const unpacked = new Map();
let data;
let matches = [];
let page = 0;
let shownAddress;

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

function tokenized(text, pieces, differs) {
  // Offsets count code points, as Python does.
  const characters = Array.from(text);
  const line = element("div", "text");
  let done = 0;
  const take = (length) => marked(characters, differs, done, (done += length));
  for (let at = 0; at < pieces.length; at += 3) {
    line.append(...take(pieces[at]));
    const token = element("span", "token");
    const nats = pieces[at + 2] / 100;
    token.append(...take(pieces[at + 1]));
    token.dataset.surprisal = nats.toFixed(2);
    token.style.background = `rgb(230 120 20 / ${0.04 + 0.7 * Math.min(1, nats / DARKEST_NATS)})`;
    line.append(token);
  }
  line.append(...take(characters.length));
  return line;
}

function terms({ amount, pairs }, index) {
  const [alone, inContext] = pairs[index].map((nats) => nats.toFixed(4));
  return element("span", "terms", `= ${amount} surprisal ${alone} without the context, minus ${inContext} with it`);
}

function stimulus(run, index, isFocus, differs) {
  const facts = [
    isFocus && data.rating && element("strong", "", "widest gap"),
    data.correct[index] && element("strong", "", "correct"),
    run.score && element("span", "score", "score " + run.score[index].toFixed(4)),
    run.terms && terms(run.terms, index),
    data.rating && element("span", "", "rating " + Number(data.rating[index].toFixed(2))),
    data.chosen && element("span", "", "people " + data.chosen[index].toFixed(2)),
    data.condition[index] && element("span", "", data.condition[index]),
    !data.counted[index] && element("span", "", "not in the headline"),
  ];
  const text = tokenized(data.text[index], run.tokens ? run.tokens[index] : [], differs);
  return element("div", isFocus ? "stimulus focus" : "stimulus", element("div", "facts", ...facts.filter(Boolean)), text);
}

function item(run, [number, summary, focus], position) {
  const [name, members] = data.items[number];
  const snippet = element("span", "snippet", data.text[focus ?? members[0]]);
  const box = element("details", "", element("summary", "", element("strong", "", "Item " + name), ". " + summary, snippet));
  const shown = [...members];
  if (data.sortByScore) shown.sort((a, b) => data.counted[b] - data.counted[a] || run.score[b] - run.score[a]);
  const inTexts = differences(members.map((index) => data.text[index]));
  const contextOf = (index) => data.contexts[data.context[index]].join("\n");
  const inContexts = differences(members.map(contextOf));
  let context;
  for (const index of shown) {
    if (context !== data.context[index]) {
      context = data.context[index];
      const characters = Array.from(contextOf(index));
      const turns = marked(characters, inContexts.get(contextOf(index)), 0, characters.length);
      if (turns.length) box.append(element("div", "context", ...turns));
    }
    box.append(stimulus(run, index, index === focus, inTexts.get(data.text[index])));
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

// Case, spacing and the shape of quotation marks do not count in a search.
const folded = (text) =>
  text.normalize("NFKC").toLowerCase().replace(/[‘’ʼ]/g, "'").replace(/[“”„]/g, '"').replace(/\s+/g, " ").trim();

function showItems(wantedPage) {
  if (!data) return;
  const run = currentRun();
  const sought = folded(byId("search").value);
  const holds = (text) => folded(text).includes(sought);
  const isNamed = ([number]) => [sought, sought.replace(/^item /, "")].includes(folded(data.items[number][0]));
  const orders = {
    worst: () => run.order,
    best: () => [...run.order.slice(0, run.ordered).reverse(), ...run.order.slice(run.ordered)],
    data: () => [...run.order].sort((a, b) => a[0] - b[0]),
  };
  const mentions = ([number]) => {
    const [name, members] = data.items[number];
    return holds(name) || members.some((i) => holds(data.text[i]) || data.contexts[data.context[i]].some(holds));
  };
  const ordered = orders[byId("order").value]();
  matches = [...ordered.filter(isNamed), ...ordered.filter((found) => !isNamed(found) && mentions(found))];
  byId("rule").textContent = (byId("order").value === "worst" ? run.rule + " " : "") + run.scoring;
  byId("key").hidden = !run.tokens;
  showPage(wantedPage);
}

// The address holds the state, so that Back, a reload and a bookmark all show the same items.
function remember(how, changes, hash = location.hash) {
  const state = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) value ? state.set(name, value) : state.delete(name);
  history[how](null, "", `?${state}${hash}`);
}

function choose(select, isWanted) {
  select.selectedIndex = Math.max(0, [...select.options].findIndex(isWanted));
}

async function showAddress() {
  const address = location.search;
  const state = new URLSearchParams(address);
  shownAddress = address;
  choose(byId("task"), (option) => option.text === state.get("task"));
  choose(byId("order"), (option) => option.value === state.get("order"));
  const search = state.get("search") ?? "";
  if (byId("search").value !== search) byId("search").value = search;
  byId("list").ariaBusy = true;
  const loaded = await unpack(byId("task").value);
  if (address !== shownAddress) return;
  data = loaded;
  byId("model").replaceChildren(...data.runs.map(({ label }) => new Option(label, label)));
  choose(byId("model"), (option) => option.value === state.get("model"));
  showItems((parseInt(state.get("page")) || 1) - 1);
  byId("list").ariaBusy = false;
}

const taskName = (number) => [...byId("task").options].find((option) => option.value === number).text;

byId("task").addEventListener("change", () => {
  remember("pushState", { task: taskName(byId("task").value), page: "" });
  showAddress();
});
for (const id of ["model", "order", "search"]) {
  byId(id).addEventListener("input", () => {
    // Typing must not fill the history with a step for each letter.
    remember(id === "search" ? "replaceState" : "pushState", { [id]: byId(id).value, page: "" });
    showAddress();
  });
}
for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).addEventListener("click", () => {
    showPage(page + step);
    remember("replaceState", { page: page && page + 1 });
    shownAddress = location.search;
  });
}
for (const link of document.querySelectorAll("[data-task]")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    remember("pushState", { task: taskName(link.dataset.task), search: "", page: "" }, "#items");
    byId("items").scrollIntoView();
    byId("task").focus({ preventScroll: true });
    showAddress();
  });
}
// A jump within the page changes no choice, and must not close the open items.
addEventListener("popstate", () => location.search === shownAddress || showAddress());
addEventListener("pageshow", showAddress);
