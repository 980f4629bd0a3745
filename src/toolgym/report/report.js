const PAGE_SIZE = 50;
const ENDINGS = { finished: "The agent finished.", error: "It ended in an error." };
const byId = (id) => document.getElementById(id);
const spaced = (name) => name.replaceAll("_", " ");

async function unpack(node) {
  const bytes = Uint8Array.from(atob(node.textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function listEpisodes(episodes) {
  const facets = { verdict: (e) => [e.verdict], family: (e) => [e.family], variant: (e) => [e.variant], cause: (e) => e.causes };
  const choices = Object.entries(facets).map(([name, valuesOf]) => {
    const values = [...new Set(episodes.flatMap(valuesOf))].filter(Boolean).sort();
    const select = el("select", { id: name, ariaLabel: name, onchange: () => show(0) },
      el("option", { value: "" }, `Any ${name}`), values.map((value) => el("option", { value }, spaced(value))));
    byId("filters").append(select);
    return (episode) => !select.value || valuesOf(episode).includes(select.value);
  });

  function show(first) {
    const words = byId("search").value.trim().toLowerCase();
    const found = episodes.filter((e) => e.task.toLowerCase().includes(words) && choices.every((fits) => fits(e)));
    const last = Math.min(first + PAGE_SIZE, found.length);
    byId("episodes").replaceChildren(...found.slice(first, last).map((episode) => el("tr", {},
      el("td", {}, el("a", { href: `#episode-${episode.index + 1}` }, episode.task)),
      el("td", { className: episode.verdict }, episode.verdict),
      el("td", { className: "optional" }, episode.trial),
      el("td", { className: "optional" }, episode.steps),
      el("td", {}, episode.causes.map(spaced).join(", ")))));
    byId("count").textContent = found.length ? `${first + 1} to ${last} of ${found.length}` : "No episode matches.";
    Object.assign(byId("previous"), { disabled: first === 0, onclick: () => show(first - PAGE_SIZE) });
    Object.assign(byId("next"), { disabled: last === found.length, onclick: () => show(last) });
  }
  byId("search").oninput = () => show(0);
  show(0);
}

function drawStep(step, number, causes, firstUser) {
  const marks = causes.filter((cause) => cause.step === number).map((cause) => el("span", { className: "cause" }, spaced(cause.name)));
  return el("details", { className: step.error_type ? "turn failed-call" : "turn", open: marks.length > 0 },
    el("summary", {}, `${number}. `, el("code", {}, step.tool), step.user !== firstUser && ` by ${step.user}`,
      step.error_type && el("span", { className: "failed" }, ` ${step.error_type}`), marks),
    el("div", { className: "grids" }, el("pre", {}, pretty(step.arguments)), el("pre", {}, JSON.stringify(step.result, null, 2))));
}

function drawMessage(message) {
  return el("div", { className: "turn" }, el("div", { className: "soft" }, message.role),
    message.role === "tool" ? el("pre", {}, message.text) : el("div", { className: "text" }, message.text),
    (message.calls ?? []).map((call) => el("pre", {}, `${call.name} ${call.arguments}`)));
}

async function showEpisode(episodes) {
  const dialog = byId("detail");
  const episode = episodes[Number(location.hash.replace("#episode-", "")) - 1];
  if (!episode) return dialog.close();
  const size = Number(byId("rows").dataset.chunk);
  const chunk = await unpack(document.querySelectorAll(".chunk")[Math.floor(episode.index / size)]);
  const { prompt, record: { outcome, detail } } = chunk[episode.index % size];
  const { steps, finish, grade } = detail.trajectory;
  const said = finish && [finish.outcome, finish.reason, finish.answer && `answer: ${finish.answer}`, finish.text].filter(Boolean).join("; ");
  const section = (title, present, ...content) => present ? [el("h3", {}, title), ...content] : [];
  dialog.replaceChildren(
    el("button", { onclick: () => dialog.close() }, "Close"),
    el("h2", {}, `${episode.task}, trial ${episode.trial}: `, el("span", { className: episode.verdict }, episode.verdict)),
    el("p", { className: "soft" }, `Steps: ${outcome.steps}. Time: ${outcome.seconds.toFixed(1)} s. ${ENDINGS[outcome.stop] ?? `Cut off by the limit on ${outcome.stop}.`}`),
    el("p", { className: "error text", hidden: !outcome.error }, outcome.error),
    ...section("Request", true, el("div", { className: "text" }, prompt)),
    ...section("Causes", outcome.causes.length, el("ol", { id: "causes" }, outcome.causes.map((cause) =>
      el("li", { className: "text" }, el("b", {}, spaced(cause.name)), cause.step && ` at step ${cause.step}`, `: ${cause.detail}`)))),
    ...section("Failed checks", grade?.failures.length, grade && failureList(grade)),
    ...section("Calls", steps.length, ...steps.map((step, index) => drawStep(step, index + 1, outcome.causes, steps[0].user))),
    ...section("Its last words", said, el("div", { className: "text" }, said)),
    el("details", { className: "wide", id: "conversation" }, el("summary", {}, el("b", {}, "The conversation, as the agent saw it")),
      detail.messages.map(drawMessage)),
    el("div", { className: "wide" }, drawView(detail.view)));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

unpack(byId("rows")).then((rows) => {
  const episodes = rows.map(([task, trial, family, variant, verdict, steps, causes], index) =>
    ({ task, trial, family, variant, verdict, steps, causes, index }));
  listEpisodes(episodes);
  byId("detail").onclose = () => history.replaceState(null, "", location.pathname + location.search);
  addEventListener("hashchange", () => showEpisode(episodes));
  showEpisode(episodes);
});
