// Shows two episodes of one task, side by side.
const SIDES = ["left", "right"];
const NO_PAIR = { task: null, left: null, right: null, "left-trial": null, "right-trial": null };
const MARKS = { passed: "✓", failed: "✗", error: "!" };
const dialog = byId("pair");

// Returns the runs to show: those in the address, or else two between which the task flipped.
function sidesOf(task) {
  const last = RUNS.length - 1, other = counterpart(task, last);
  const usual = pickedRuns() ?? [other, last];
  return SIDES.map((side, index) => placeOf(chosen().get(side)) < 0 ? usual[index] : placeOf(chosen().get(side)));
}

// Returns the trial in the address, or else one that shows the flip: a pass in the better run, and a failure in the worse.
function trialOf(task, side, place, otherPlace) {
  const trials = task.trials[place];
  const wanted = rateOf(task, place) >= rateOf(task, otherPlace) ? ["passed"] : ["failed", "error"];
  return trials.find(({ trial }) => String(trial) === chosen().get(`${side}-trial`))
    ?? wanted.map((verdict) => trials.find((each) => each.verdict === verdict)).find(Boolean) ?? trials[0];
}

async function episodeOf(task, place, { trial, verdict }) {
  const stored = byId(`episode-${TASKS.indexOf(task)}-${place}-${trial}`);
  if (!stored) return el("p", { className: "text" }, "This page has no room for this episode. To read it, run ", el("code", {}, `toolgym report ${RUNS[place].path}`));
  const { prompt, record } = parseExact(await unpack(stored));
  return drawEpisode({ task: task.id, variant: task.variant, trial, verdict }, prompt, record);
}

// An episode's parts have ids, so each of the two gets a tree of its own.
function isolated(episode) {
  const host = el("div", { className: "body", tabIndex: 0 }), tree = host.attachShadow({ mode: "open" });
  tree.append(document.querySelector("style").cloneNode(true), el("div", { className: "half" }, episode));
  tree.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link) return;
    event.preventDefault();
    const call = tree.getElementById(`step-${new URLSearchParams(link.hash.slice(1)).get("step")}`);
    tree.querySelector(".linked")?.classList.remove("linked");
    call.open = true;
    call.classList.add("linked");
    call.scrollIntoView();
  });
  return host;
}

async function drawPane(task, side, place, otherPlace) {
  const shown = trialOf(task, side, place, otherPlace), key = `${side}-trial`;
  const runs = el("select", { id: side, ariaLabel: `The ${side} run`, onchange: () => go(addressWith({ [side]: runs.value, [key]: null })) }, runOptions());
  runs.value = RUNS[place].letter;
  const trials = task.trials[place].map(({ trial, verdict }) => el("button", {
    id: `${key}-${trial}`, className: verdict, ariaLabel: `Trial ${trial}, ${verdict}`, ariaPressed: trial === shown.trial,
    onclick: () => go(addressWith({ [key]: trial })),
  }, `${trial} ${MARKS[verdict]}`));
  return el("section", { className: "pane" },
    el("div", { className: "controls" }, runs, el("b", { className: `verdict ${shown.verdict}` }, `Trial ${shown.trial}: ${shown.verdict}`), trials.length > 1 && trials),
    isolated(await episodeOf(task, place, shown)));
}

async function showPair(task) {
  const address = location.hash, places = sidesOf(task), focused = document.activeElement.id;
  const panes = await Promise.all(SIDES.map((side, index) => drawPane(task, side, places[index], places[1 - index])));
  if (address !== location.hash) return;
  const found = matchingTasks(), index = found.indexOf(task);
  const step = (id, label, target) => el("button", { id, disabled: index < 0 || !target, onclick: () => go(addressWith({ ...NO_PAIR, task: target.id })) }, label);
  dialog.replaceChildren(
    el("header", {}, el("h2", {}, task.id), el("div", { className: "controls" },
      step("earlier", "Previous task", found[index - 1]), step("later", "Next task", found[index + 1]),
      el("button", { autofocus: true, onclick: () => dialog.close() }, "Close"))),
    el("div", { className: "panes" }, panes));
  if (!dialog.open) dialog.showModal();
  dialog.querySelector(`[id="${focused}"]`)?.focus();
}
