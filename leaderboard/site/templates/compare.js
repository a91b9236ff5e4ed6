// Shows two of the MODELS in pairs.js. Nothing is computed here: every figure and verdict is looked up.
const comparison = document.getElementById("comparison");
const choices = { a: document.getElementById("a"), b: document.getElementById("b") };
const rows = [...comparison.querySelectorAll("tr[data-key]")];

const VERDICT_OF_SIGN = { ">": "A higher", "<": "B higher", "=": "no difference found" };
const IN_WORDS = { "only before correction": "could be luck" };

const lookUp = (table, key) => (Object.hasOwn(table, key) ? table[key] : undefined);
const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function differenceOn(key, a, b) {
  const inFull = lookUp(a.against, b.slug);
  if (!inFull) return { verdict: VERDICT_OF_SIGN[lookUp(a.verdicts, key)?.[MODELS.indexOf(b)]] ?? "not tested" };
  const [verdict, difference, interval, p, corrected] = lookUp(inFull, key) ?? ["not tested"];
  return { verdict, difference, interval, p, corrected };
}

function fillRow(row, a, b) {
  const key = row.dataset.key;
  const { verdict, difference, interval, p, corrected } = differenceOn(key, a, b);
  const [, first, second, gap, test, outcome] = row.cells;
  const higher = { "A higher": a, "B higher": b }[verdict];
  first.textContent = a.scores[key];
  second.textContent = b.scores[key];
  first.classList.toggle("higher", higher === a);
  second.classList.toggle("higher", higher === b);
  gap.textContent = difference ?? "";
  if (interval) gap.append(element("small", interval));
  test.textContent = corrected || p || "";
  if (corrected && corrected !== p) test.append(element("small", `alone ${p}`));
  if (higher) outcome.replaceChildren(element("bdi", higher.name), " is higher");
  else outcome.textContent = IN_WORDS[verdict] ?? verdict;
  row.dataset.verdict = verdict;
}

// A task may be in several rankings, and counts once.
function distinct(taskRows) {
  return [...new Map(taskRows.map((row) => [row.dataset.key, row])).values()];
}

function summary(a, b) {
  if (a === b) return ["Choose two different models."];
  if (rows.every((row) => row.hidden)) return ["These two models have no task in common."];
  const tested = distinct(rows.filter((row) => !row.hidden && row.matches(".of-task:not([data-verdict='not tested'])")));
  if (!tested.length) return ["No task with a better and a worse score could be tested for these two models."];
  const parts = [`Of ${counted(tested.length, "task")} tested,`];
  let rest = tested.length;
  for (const [model, verdict] of [[a, "A higher"], [b, "B higher"]]) {
    const wins = tested.filter((row) => row.dataset.verdict === verdict).length;
    if (wins) parts.push(" ", element("bdi", model.name), ` is higher on ${wins}`, ",");
    rest -= wins;
  }
  if (rest === tested.length) return [`No difference was found on the ${counted(rest, "task")} tested.`];
  return [...parts.slice(0, -1), rest ? `, and no difference was found on ${rest}.` : "."];
}

function describe(side, model, other) {
  for (const name of comparison.querySelectorAll(`.name-${side}`)) name.textContent = model.name;
  const card = document.getElementById(`about-${side}`);
  card.querySelector("a").href = `models/${encodeURIComponent(model.slug)}.html`;
  card.querySelector(".kind").textContent = model.summary;
  const isOnlyItsOwn = (row) => lookUp(model.scores, row.dataset.key) && !lookUp(other.scores, row.dataset.key);
  const only = distinct(rows.filter((row) => !row.matches(".overall") && isOnlyItsOwn(row)));
  const titles = only.map((row) => row.querySelector("a").textContent).join(", ");
  card.querySelector(".only").textContent = titles && `Left out, since only this model has them: ${titles}.`;
  card.querySelector(".cautions").replaceChildren(...model.cautions.map((caution) => element("p", caution)));
}

function show() {
  const [a, b] = [choices.a, choices.b].map((choice) => MODELS[choice.selectedIndex]);
  for (const row of rows) {
    row.hidden = a === b || !lookUp(a.scores, row.dataset.key) || !lookUp(b.scores, row.dataset.key);
    if (!row.hidden) fillRow(row, a, b);
  }
  for (const group of comparison.querySelectorAll(".group")) group.hidden = !group.querySelector("tbody tr:not([hidden])");
  describe("a", a, b);
  describe("b", b, a);
  const isEmpty = rows.every((row) => row.hidden);
  const isBrief = !isEmpty && !lookUp(a.against, b.slug);
  comparison.classList.toggle("brief", isBrief);
  document.getElementById("in-brief").hidden = !isBrief;
  document.getElementById("about-pair").hidden = isEmpty;
  document.getElementById("kinds").hidden = isEmpty || a.kind === b.kind;
  document.getElementById("summary").replaceChildren(...summary(a, b));
  document.getElementById("arguments").textContent = `${a.argument} ${b.argument}`;
  history.replaceState(null, "", `?${new URLSearchParams({ a: a.slug, b: b.slug })}${location.hash}`);
}

// Where the address names no model, the best of those that share the most scores with the other is taken.
function start() {
  const asked = new URLSearchParams(location.search);
  const named = (side) => MODELS.find((model) => model.slug === asked.get(side));
  const a = named("a") ?? MODELS.find((model) => model.order === 0);
  const shared = (model) => Object.keys(a.scores).filter((key) => lookUp(model.scores, key)).length;
  const others = MODELS.filter((model) => model !== a);
  const b = named("b") ?? others.sort((one, other) => shared(other) - shared(one) || one.order - other.order)[0];
  choices.a.value = a.slug;
  choices.b.value = b.slug;
  show();
  const unknown = ["a", "b"].filter((side) => asked.get(side) && !named(side)).map((side) => asked.get(side));
  if (unknown.length) {
    document.getElementById("summary").prepend(element("b", `The board has no ${unknown.join(" or ")}, so this is another pair. `));
  }
  comparison.hidden = false;
}

choices.a.form.addEventListener("input", show);
document.getElementById("swap").addEventListener("click", () => {
  [choices.a.value, choices.b.value] = [choices.b.value, choices.a.value];
  show();
});
start();
