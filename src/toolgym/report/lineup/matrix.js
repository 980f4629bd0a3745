// Draws the table of the tasks that flipped: a row for each task, and a column for each run.
const ROWS_AT_ONCE = 50;
const passes = (trials) => trials.filter(({ verdict }) => verdict === "passed").length;
const rateOf = (task, place) => passes(task.trials[place]) / task.trials[place].length;
const placeOf = (letter) => RUNS.findIndex((run) => run.letter === letter);
const runOptions = () => RUNS.map((run) => el("option", { value: run.letter }, `${run.letter}: ${run.name}`));

// Returns the places of the two runs that the reader has picked, or null unless both are.
function pickedRuns() {
  const places = ["from", "to"].map((key) => placeOf(chosen().get(key)));
  return places.includes(-1) ? null : places;
}

// Lists the tasks that the filters select, with the greatest loss first.
function matchingTasks() {
  const words = (chosen().get("search") ?? "").trim().toLowerCase(), picked = pickedRuns();
  const [from, to] = picked ?? [0, RUNS.length - 1];
  const change = (task) => rateOf(task, to) - rateOf(task, from);
  return TASKS.filter((task) => task.id.toLowerCase().includes(words) && (!picked || change(task) !== 0))
    .sort((a, b) => change(a) - change(b));
}

// Finds the run to read beside this one: the nearest in which the task did otherwise, and an earlier one if there is one.
function counterpart(task, place) {
  const others = RUNS.map((_, other) => other).filter((other) => rateOf(task, other) !== rateOf(task, place));
  const picked = pickedRuns();
  if (picked?.includes(place)) return picked.find((other) => other !== place) ?? others[0];
  return others.findLast((other) => other < place) ?? others[0];
}

function pairAddress(task, places) {
  const [left, right] = places.toSorted((a, b) => a - b).map((place) => RUNS[place].letter);
  return addressWith({ ...NO_PAIR, task: task.id, left, right });
}

function drawCell(task, place) {
  const trials = task.trials[place], errors = trials.filter(({ verdict }) => verdict === "error").length;
  const flagged = SHIFTS.some((shift) => shift.after === place && shift.regressed.includes(task.id));
  const tally = `${passes(trials)}/${trials.length}`;
  const title = [`${RUNS[place].name}: ${tally} passed`, errors && counted(errors, "error"), flagged && "a regression"].filter(Boolean).join(", ");
  const cell = el("a", { className: "cell", href: pairAddress(task, [place, counterpart(task, place)]), title, ariaLabel: title }, tally);
  cell.style.setProperty("--rate", rateOf(task, place));
  cell.classList.toggle("all", passes(trials) === trials.length);
  cell.classList.toggle("errors", errors > 0 && passes(trials) + errors === trials.length);
  cell.classList.toggle("flagged", flagged);
  return el("td", { className: "column" }, cell);
}

function commonestCause(task) {
  const trials = (pickedRuns()?.map((place) => task.trials[place]) ?? task.trials).flat();
  const counts = new Map();
  for (const { verdict, cause } of trials) {
    if (verdict !== "passed") counts.set(cause ?? verdict, (counts.get(cause ?? verdict) ?? 0) + 1);
  }
  return spaced([...counts].sort((a, b) => b[1] - a[1])[0]?.[0] ?? "");
}

function showMatrix(most = ROWS_AT_ONCE) {
  const found = matchingTasks(), picked = pickedRuns();
  const heads = RUNS.map((run, place) => el("th", { className: picked?.includes(place) ? "column picked" : "column", title: run.name },
    el("small", {}, run.name), el("span", { className: "letter" }, run.letter)));
  const rows = found.slice(0, most).map((task) => el("tr", {},
    el("th", { scope: "row" }, el("a", { href: addressWith({ ...NO_PAIR, task: task.id }) }, task.id)),
    RUNS.map((_, place) => drawCell(task, place)), el("td", { className: "why" }, commonestCause(task))));
  byId("matrix").replaceChildren(
    el("thead", {}, el("tr", {}, el("th", {}, "Task"), heads, el("th", { className: "why" }, "Commonest cause"))), el("tbody", {}, rows));
  for (const key of ["from", "to", "search"]) byId(key).value = chosen().get(key) ?? "";
  byId("count").textContent = found.length > most ? `${most} of ${found.length} tasks` : counted(found.length, "task");
  Object.assign(byId("more"), { hidden: found.length <= most, onclick: () => showMatrix(most + 4 * ROWS_AT_ONCE) });
}
