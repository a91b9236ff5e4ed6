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

function tokenized(text, words, differs) {
  // Offsets count code points, as Python does.
  const characters = Array.from(text);
  const line = element("div", "text");
  let done = 0;
  const take = (length) => marked(characters, differs, done, (done += length));
  for (const [total, ...pieces] of words) {
    const word = element("span", "word");
    if (pieces.length > 3) word.dataset.total = (total / 100).toFixed(2);
    for (let at = 0; at < pieces.length; at += 3) {
      (at ? word : line).append(...take(pieces[at]));
      const token = element("span", done < characters.length ? "token" : "token closing");
      const nats = pieces[at + 2] / 100;
      token.append(...take(pieces[at + 1]));
      token.dataset.surprisal = nats.toFixed(2);
      token.style.background = `rgb(230 120 20 / ${0.04 + 0.7 * Math.min(1, nats / DARKEST_NATS)})`;
      word.append(token);
    }
    line.append(word);
  }
  line.append(...take(characters.length));
  return line;
}

function terms({ amount, pairs, tokens }, index) {
  const [alone, inContext] = pairs[index].map((nats) => nats.toFixed(4));
  const text = tokens
    ? `from ${amount} surprisals of ${alone} without the context and ${inContext} with it; tokens: ${tokens[index]}`
    : `= ${amount} surprisal ${alone} without the context, minus ${inContext} with it`;
  return element("span", "terms", text);
}

function stimulus(run, index, isFocus, differs) {
  const isEmpty = run.score?.[index] === null;
  const facts = [
    isFocus && data.rating && element("strong", "", "widest gap"),
    data.correct[index] && element("strong", "", "correct"),
    run.score && element("span", "score", "score " + (isEmpty ? "–" : run.score[index].toFixed(4))),
    isEmpty && element("span", "", "nothing to score"),
    run.terms && terms(run.terms, index),
    run.wrong && element("span", "wrong", run.wrong[index].toFixed(4) + " after a wrong context"),
    data.rating && element("span", "", "rating " + Number(data.rating[index].toFixed(2))),
    data.chosen && element("span", "", "people " + data.chosen[index].toFixed(2)),
    data.condition[index] && element("span", "", data.condition[index]),
    !data.counted[index] && element("span", "", "not in the headline"),
  ];
  const text = tokenized(data.text[index], run.tokens ? run.tokens[index] : [], differs);
  if (data.speaker) text.prepend(element("span", "speaker", data.speaker + ": "));
  return element("div", isFocus ? "stimulus focus" : "stimulus", element("div", "facts", ...facts.filter(Boolean)), text);
}

const contextOf = (index) => data.contexts[data.context[index]];

// The words of a passage are stimuli of their own, and are read as one text.
function passage(run, members) {
  const words = members.map((index) => tokenized(data.text[index], run.tokens?.[index] ?? []));
  return element("div", "stimulus passage", ...words.flatMap((word) => [word, " "]));
}

function stimuli(run, members, focus) {
  const shown = [...members];
  const scoreOf = (index) => run.score[index] ?? 0;
  if (data.sortByScore) {
    const byQuestion = (a, b) => (data.isAsked ? data.context[a] - data.context[b] : 0);
    shown.sort((a, b) => byQuestion(a, b) || data.counted[b] - data.counted[a] || scoreOf(b) - scoreOf(a));
  }
  const marks = new Map();
  for (const alike of new Set(members.map((index) => data.alike[index]))) {
    const rivals = members.filter((index) => data.alike[index] === alike);
    const texts = data.isAsked ? [] : rivals.map((index) => data.text[index]);
    marks.set(alike, { inTexts: differences(texts), inContexts: differences(rivals.map(contextOf)) });
  }
  return shown.flatMap((index, position) => {
    const { inTexts, inContexts } = marks.get(data.alike[index]);
    const own = stimulus(run, index, index === focus, inTexts.get(data.text[index]));
    const context = contextOf(index);
    if (!context || (position && context === contextOf(shown[position - 1]))) return [own];
    const characters = Array.from(context);
    return [element("div", "context", ...marked(characters, inContexts.get(context), 0, characters.length)), own];
  });
}

function item(run, [number, summary, focus], position) {
  const [name, members] = data.items[number];
  data.preview ??= previewer(data);
  const preview = data.isRunningText ? members.map((index) => data.text[index]).join(" ") : data.preview(focus ?? members[0]);
  const snippet = element("span", "snippet", preview);
  const box = element("details", "", element("summary", "", element("strong", "", "Item " + name), ". " + summary, snippet));
  box.append(...(data.isRunningText ? [passage(run, members)] : stimuli(run, members, focus)));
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
  const status = shown.length ? `Items ${first + 1} to ${first + shown.length} of ${matches.length}` : "No item matches.";
  for (const line of document.querySelectorAll(".pager span")) line.textContent = status;
  for (const button of document.querySelectorAll(".pager button")) {
    // A button that is really disabled would drop the keyboard's focus.
    button.ariaDisabled = page === (button.dataset.step < 0 ? 0 : last);
  }
  byId("lower-pager").hidden = last === 0;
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
    return holds(name) || members.some((i) => holds(data.text[i]) || holds(contextOf(i)));
  };
  const ordered = orders[byId("order").value]();
  matches = [...ordered.filter(isNamed), ...ordered.filter((found) => !isNamed(found) && mentions(found))];
  const sentences = [byId("order").value === "worst" && run.rule, run.scoring, data.explanation];
  byId("rule").textContent = sentences.filter(Boolean).join(" ");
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
  choose(byId("task"), (option) => option.dataset.name === state.get("task"));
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

const taskName = (number) => [...byId("task").options].find((option) => option.value === number).dataset.name;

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
for (const button of document.querySelectorAll(".pager button")) {
  button.addEventListener("click", () => {
    if (button.ariaDisabled === "true") return;
    showPage(page + Number(button.dataset.step));
    if (byId("lower-pager").contains(button)) {
      byId("upper-pager").scrollIntoView();
      byId("list").querySelector("summary").focus({ preventScroll: true });
    }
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
