// Draws the table of episodes, and its filters.
const PAGE_SIZE = 50;
// A facet that is `fromChart` has a control only while it is chosen.
const FACETS = {
  verdict: { label: "verdict", of: (row) => [row.verdict] },
  decided: { label: "grader", of: (row) => [row.judged && "judge"] },
  root: { label: "root cause", of: (row) => row.causes.slice(0, 1), meanings: TERMS.causes },
  cause: { label: "cause", of: (row) => row.causes, meanings: TERMS.causes },
  conduct: { label: "conduct", of: (row) => row.conduct, meanings: TERMS.causes },
  skill: { label: "skill", of: (row) => [row.skill] },
  level: { label: "level", of: (row) => [row.level], fromChart: true },
  family: { label: "family", of: (row) => [row.family] },
  variant: { label: "variant", of: (row) => [row.variant], meanings: TERMS.variants },
  chain: { label: "chain length", of: (row) => [row.chain], fromChart: true },
  error: { label: "error", of: (row) => [row.error], fromChart: true },
  claim: { label: "claim", of: (row) => [row.claim], fromChart: true },
};
const chosenFacets = () => [...chosen()].filter(([name]) => Object.hasOwn(FACETS, name));
const spelled = (name, value) => FACETS[name].meanings === TERMS.causes ? spaced(value) : value;

function addFilters(rows, go) {
  for (const [name, facet] of Object.entries(FACETS)) {
    const values = facet.fromChart ? [] : [...new Set(rows.flatMap(facet.of))].filter(Boolean).sort();
    const onchange = (event) => go(addressWith({ [name]: event.target.value || null, page: null }));
    byId("filters").append(el("select", { id: name, ariaLabel: facet.label, onchange },
      el("option", { value: "" }, `Any ${facet.label}`), values.map((value) => el("option", { value }, spelled(name, value)))));
  }
  // A search is one entry in the history, however many keys it takes.
  byId("search").oninput = (event) =>
    go(addressWith({ search: event.target.value || null, page: null }), { replace: chosen().has("search") });
}

function matchingRows(rows) {
  const words = (chosen().get("search") ?? "").trim().toLowerCase();
  const facets = chosenFacets();
  return rows.filter((row) => row.task.toLowerCase().includes(words) && facets.every(([name, value]) => FACETS[name].of(row).includes(value)));
}

function showFilters(count) {
  const keys = chosen();
  byId("search").value = keys.get("search") ?? "";
  for (const name of Object.keys(FACETS)) {
    const select = byId(name), value = keys.get(name) ?? "";
    if (![...select.options].some((option) => option.value === value)) select.append(el("option", { value }, spelled(name, value)));
    select.value = value;
    select.hidden = !value && (FACETS[name].fromChart || select.length === 1);
    select.classList.toggle("on", value !== "");
  }
  const facets = chosenFacets().map(([name, value]) => el("span", { className: "text" },
    ` The ${FACETS[name].label} is `, el("b", {}, spelled(name, value)), ". ",
    FACETS[name].meanings && el("span", { className: "soft" }, meaning(FACETS[name].meanings, value))));
  byId("chosen").hidden = !facets.length && !keys.has("search");
  byId("chosen").replaceChildren(el("b", {}, count === 1 ? "1 episode." : `${count} episodes.`), ...facets, " ", el("a", { href: "#" }, "Show all"));
}

function drawRow(row, withTrial) {
  const [root, ...others] = row.causes.map(spaced);
  return el("tr", {},
    el("td", {}, el("a", { href: episodeAddress(row) }, row.task), withTrial && el("span", { className: "soft trial" }, ` trial ${row.trial}`)),
    el("td", { className: `verdict ${row.verdict}` }, row.verdict, row.judged && el("span", { className: "soft" }, " (judged)")),
    el("td", { className: "optional" }, row.steps),
    el("td", {}, root, others.length > 0 && el("span", { className: "soft" }, `, then ${others.join(", ")}`),
      row.error && el("span", { className: "soft clipped" }, row.error)));
}

function showTable(rows, go) {
  const found = matchingRows(rows);
  const pages = Math.max(1, Math.ceil(found.length / PAGE_SIZE));
  const page = Math.min(Math.max(parseInt(chosen().get("page")) || 1, 1), pages);
  const first = (page - 1) * PAGE_SIZE, shown = found.slice(first, first + PAGE_SIZE);
  const withTrial = rows.some((row) => row.trial > 1);
  showFilters(found.length);
  byId("episodes").replaceChildren(...shown.map((row) => drawRow(row, withTrial)));
  byId("count").textContent = found.length ? `${first + 1} to ${first + shown.length} of ${found.length}` : "No episode matches.";
  for (const [id, target] of [["previous", page - 1], ["next", page + 1]]) {
    Object.assign(byId(id), { hidden: pages === 1, disabled: target < 1 || target > pages });
    byId(id).onclick = () => { go(addressWith({ page: target })); revealTable(); };
  }
}

function revealTable() {
  byId("list").scrollIntoView();
  byId("list").querySelector("h2").focus({ preventScroll: true });
}
