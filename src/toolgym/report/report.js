// Makes the page show what its address names, so that links, Back and a reload all work.
const dialog = byId("detail");
let rows = [];
let shownFilters = null, shownRow = null;

function go(address, { replace = false } = {}) {
  history[replace || address === location.hash ? "replaceState" : "pushState"](null, "", address);
  follow();
}

function follow() {
  // The table is kept while an episode is open, so that closing it returns the focus to its link.
  const filters = addressWith(NO_EPISODE);
  if (filters !== shownFilters) showTable(rows, go);
  shownFilters = filters;

  const keys = chosen();
  const row = rows.find((each) => each.task === keys.get("task") && String(each.trial) === (keys.get("trial") ?? "1"));
  if (row) showEpisode(row, keys.get("step"));
  else if (keys.has("task")) showNotice(`This run has no trial ${keys.get("trial") ?? 1} of the task ${keys.get("task")}.`);
  else if ([...keys.keys()].some(isRowNumber)) showNotice("This link gives a row number, which may have come to mean another episode. Find the episode by its task in the table.");
  else {
    shownRow = null;
    dialog.close();
  }
}

function showDialog(title, buttons, content) {
  dialog.replaceChildren(
    el("header", {}, el("h2", {}, title), el("div", { className: "controls" }, buttons, el("button", { autofocus: true, onclick: () => dialog.close() }, "Close"))),
    el("div", { className: "body" }, content));
  if (!dialog.open) dialog.showModal();
}

function showNotice(text) {
  shownRow = null;
  showDialog("No such episode", [], el("p", { className: "text" }, text));
}

async function showEpisode(row, step) {
  if (row !== shownRow || !dialog.open) {
    const address = location.hash;
    const content = await contentOf(row);
    if (address !== location.hash) return;
    const title = [`${row.task}, trial ${row.trial}: `, el("span", { className: row.verdict }, row.verdict)];
    const focused = document.activeElement.id;
    showDialog(title, neighbours(row), content);
    dialog.querySelector(`button[id="${focused}"]`)?.focus();
    shownRow = row;
  }
  dialog.querySelector(".linked")?.classList.remove("linked");
  const call = byId(`step-${step}`);
  if (!call) return dialog.querySelector(".body").scrollTo(0, 0);
  call.open = true;
  call.classList.add("linked");
  call.scrollIntoView();
  call.querySelector("summary").focus({ preventScroll: true });
}

async function contentOf(row) {
  if (row.place === undefined) return el("p", {}, "This episode has not been run yet. To run it, use ", el("code", {}, "--resume"), ".");
  const size = Number(byId("rows").dataset.chunk);
  const chunk = parseExact(await unpack(document.querySelectorAll(".chunk")[Math.floor(row.place / size)]));
  const { prompt, record } = chunk[row.place % size];
  return drawEpisode(row, prompt, record);
}

// Returns buttons that step through the episodes that the filters select.
function neighbours(row) {
  const found = matchingRows(rows), index = found.indexOf(row);
  if (index < 0) return [];
  const button = (id, label, target) => el("button", { id, disabled: !target, onclick: () => go(episodeAddress(target)) }, label);
  return [button("earlier", "Previous", found[index - 1]), button("later", "Next", found[index + 1])];
}

function followLink(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.getAttribute("href"));
  if (!chosen().has("task")) revealTable();
}

unpack(byId("rows")).then((text) => {
  rows = JSON.parse(text).map((row) => ({ verdict: "not run", causes: [], conduct: [], ...row }));
  addFilters(rows, go);
  addEventListener("click", followLink);
  addEventListener("hashchange", follow);
  dialog.onclick = (event) => event.target === dialog && dialog.close();
  dialog.onclose = () => {
    if (!dialog.open && `#${chosen()}` !== addressWith(NO_EPISODE)) go(addressWith(NO_EPISODE));
  };
  follow();
  if (!byId("chosen").hidden) byId("list").scrollIntoView();
});
