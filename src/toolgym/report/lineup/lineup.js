// Makes the page show what its address names, so that links, Back and a reload all work.
let RUNS, SHIFTS, TASKS;
let shownFilters = null;

function go(address, { replace = false } = {}) {
  history[replace || address === location.hash ? "replaceState" : "pushState"](null, "", address);
  follow();
}

function follow() {
  // The table is kept while a pair is open, so that closing it returns the focus to its cell.
  if (addressWith(NO_PAIR) !== shownFilters) showMatrix();
  shownFilters = addressWith(NO_PAIR);
  const task = TASKS.find(({ id }) => id === chosen().get("task"));
  if (task) showPair(task);
  else dialog.close();
}

// Two runs make a filter, so picking one picks the first or the last run as the other.
function pickRun(key, letter) {
  const usual = { from: chosen().get("from") ?? RUNS[0].letter, to: chosen().get("to") ?? RUNS.at(-1).letter };
  go(addressWith(letter ? { ...usual, [key]: letter } : { from: null, to: null }));
}

function followLink(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.getAttribute("href"));
  if (chosen().has("task")) return;
  byId("flips").scrollIntoView();
  byId("flips").querySelector("h2").focus({ preventScroll: true });
}

unpack(byId("data")).then((text) => {
  ({ runs: RUNS, shifts: SHIFTS, tasks: TASKS } = JSON.parse(text));
  for (const key of ["from", "to"]) {
    byId(key).append(el("option", { value: "" }, "any run"), ...runOptions());
    byId(key).onchange = (event) => pickRun(key, event.target.value);
  }
  byId("search").oninput = (event) => go(addressWith({ search: event.target.value || null }), { replace: chosen().has("search") });
  addEventListener("click", followLink);
  addEventListener("hashchange", follow);
  dialog.onclick = (event) => event.target === dialog && dialog.close();
  dialog.onclose = () => {
    if (!dialog.open && chosen().has("task")) go(addressWith(NO_PAIR));
  };
  follow();
});
