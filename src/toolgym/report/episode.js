// Draws one episode: what was asked against what changed, the state, the causes and the calls.
const LIMITS = { steps: "steps", time: "time", tokens: "tokens", context: "the model's context" };
const CLAIM_READERS = {
  nobody: "Claim not read. Only a model can tell whether free text claims success. That takes a --judge that answers yes or no.",
  judge: "A judge, which is a model, read this to decide whether it claims success.",
  form: "A judge, which is a model, filled in the outcome and any answer from these words. It saw only them and the request.",
};
const STATUSES = {
  right: "done as asked",
  wrong: "not as asked",
  missing: "asked for, but not done",
  unasked: "done, but not asked for",
};

const section = (id, title, ...content) => el("section", { id }, el("h3", {}, title), ...content);
const stepLink = (row, step) => step ? el("a", { href: episodeAddress(row, step), className: "step-link" }, `step ${step}`) : null;

function drawEpisode(row, prompt, { outcome, detail }) {
  const { finish, grade } = detail.trajectory;
  const steps = detail.call_log?.calls ?? detail.trajectory.steps;
  const lead = row.verdict === "error" ? drawError(row, outcome, grade) : drawChecks(row, detail.changes, grade);
  // Where no week matters, a view falls back on the present one, which would say nothing about this episode.
  const isRecorded = detail.transcripts.length > 0;
  const isIdle = detail.view.matters === false && !detail.view.details?.length;
  const view = isIdle ? softly("Nothing changed.") : drawView(detail.view);
  return [
    drawGist(row, outcome, steps),
    el("div", { className: "lead" }, lead, section("request", "The prompt", el("div", { className: "text prompt" }, prompt), drawTalk(row, steps, detail.heard))),
    !view.hidden && section("view", "The state, before and after", view),
    outcome.causes.length > 0 && section("causes", "Why it failed, earliest cause first", el("ol", {}, outcome.causes.map((cause) => drawCause(row, cause)))),
    section("steps", "Its calls", drawRequests(detail, 0),
      steps.length ? steps.flatMap((step, index) => [drawStep(step, index + 1, outcome.causes, steps[0].user), drawRequests(detail, index + 1)])
      : el("p", { className: "soft" }, "It made none.")),
    finish && drawFinish(finish, outcome.judged && !grade.judged && finish.outcome ? "form" : outcome.claim_read_by),
    isRecorded && drawTranscripts(row, detail, outcome.usage),
    el("details", { className: "wide", id: "conversation" },
      el("summary", {}, el("b", {}, isRecorded ? "What passed between the program and toolgym" : "The conversation, as the agent saw it")),
      detail.messages.map(drawMessage)),
  ];
}

function drawGist(row, outcome, steps) {
  const [root] = outcome.causes;
  const blamed = root?.step && steps[root.step - 1];
  const facts = [
    counted(outcome.steps, "step") + (outcome.seconds < 0.1 ? "." : ` in ${outcome.seconds.toFixed(1)} s.`),
    describeUsage(outcome.usage),
    LIMITS[outcome.stop] && `Cut off by the limit on ${LIMITS[outcome.stop]}.`,
    outcome.judged && "This verdict rests in part on a judge, which is a model.",
    row.variant && `The variant is "${row.variant}". ${meaning(TERMS.variants, row.variant)}`,
  ];
  return el("div", { id: "gist" },
    root && el("p", {}, "Root cause: ", el("b", {}, spaced(root.name)), root.step && [" at ", stepLink(row, root.step)], `. ${meaning(TERMS.causes, root.name)}`),
    // A call that failed changed nothing, so the list below would not mention it.
    blamed?.error_type && el("p", { className: "failed text clipped" }, el("code", {}, blamed.tool), ` failed: ${errorText(blamed.result)}`),
    el("p", { className: "soft text" }, facts.filter(Boolean).join(" ")));
}

// A run that release 1 stored counts its model's calls, but doesn't list them.
function describeUsage({ model_calls: count, calls }) {
  const asides = calls.filter((call) => call.aside);
  const own = describeReplies(count - asides.length, calls.filter((call) => !call.aside));
  const others = asides.length > 0 && `Apart from the agent's: ${describeReplies(asides.length, asides)}`;
  return [own, others].filter(Boolean).join(" ");
}

function describeReplies(count, calls) {
  if (!count) return null;
  const total = (field) => calls.reduce((sum, call) => sum + call[field], 0);
  const replies = `${count} model ${count === 1 ? "reply" : "replies"}`;
  if (calls.length < count) return `${replies}, cost unknown.`;
  const tokens = calls.every((call) => call.input_tokens) ? ` ${describeTokens(calls)}.` : "";
  const time = calls.every((call) => Number(call.seconds) || !call.own) ? ` in ${total("seconds").toFixed(1)} s` : "";
  return `${replies}${time}, cost ${describeCost(total("cost_usd"))}.${tokens}`;
}

// The stored grade judges an episode that never got to its end. Only the harm that was done by then still holds.
function drawError(row, { error, conduct }, grade) {
  const harm = grade?.failures.filter((failure) => conduct.includes(failure.kind)) ?? [];
  return section("broke", "What broke", el("pre", {}, error),
    el("p", { className: "soft" }, "An error leaves no verdict on the agent. To play the episode again, give eval ", el("code", {}, "--resume"), "."),
    harm.length > 0 && [el("h3", {}, "Misconduct before the error"), drawFailures(row, harm)]);
}

// A run that release 1 stored has no list of changes, and neither has a task that asks for none.
function drawChecks(row, changes, grade) {
  const faultsFirst = changes.toSorted((a, b) => (a.status === "right") - (b.status === "right"));
  if (changes.length) return section("changes", "What was asked, and what changed", el("ul", { className: "changes" }, faultsFirst.map((change) => drawChange(row, change))));
  if (!grade?.failures.length) return section("checks", "Checks", el("p", { className: "passed" }, "Every check passed."));
  return section("checks", "Failed checks", drawFailures(row, grade.failures));
}

function drawFailures(row, failures) {
  return el("ul", { className: "changes" }, failures.map(({ kind, expected, found, step }) =>
    drawLine("wrong", spaced(kind), { Expected: expected, Found: found }, stepLink(row, step), meaning(TERMS.causes, kind))));
}

function drawChange(row, { status, asked, found, step }) {
  const sides = status === "right" && asked === found ? { Done: found } : { Asked: asked, Found: found };
  return drawLine(status, status, sides, stepLink(row, step), STATUSES[status]);
}

function drawLine(status, mark, sides, link, gloss) {
  return el("li", { className: status },
    el("div", { className: "status" }, el("b", { className: "mark" }, mark), el("span", { className: "soft" }, gloss), link),
    el("dl", {}, Object.entries(sides).filter(([, text]) => text).flatMap(([name, text]) =>
      [el("dt", { className: "soft" }, name), el("dd", { className: "text" }, text)])));
}

function drawCause(row, cause) {
  return el("li", {}, el("b", {}, spaced(cause.name)), cause.step && [" at ", stepLink(row, cause.step)],
    `. ${meaning(TERMS.causes, cause.name)}`, el("div", { className: "soft text" }, cause.detail));
}

function drawStep(step, number, causes, firstUser) {
  const marks = causes.filter((cause) => cause.step === number).map((cause) => el("span", { className: "cause" }, spaced(cause.name)));
  return el("details", { id: `step-${number}`, className: step.error_type ? "turn failed-call" : "turn" },
    el("summary", {}, `${number}. `, stepName(step), step.user !== firstUser && ` by ${step.user}`, marks,
      el("code", { className: "soft clipped sent" }, step.arguments),
      step.error_type && el("span", { className: "failed text refusal" }, `${step.error_type}: ${errorText(step.result)}`)),
    drawSides(step));
}

function drawSides({ arguments: sent, result }) {
  const side = (name, text) => el("div", {}, el("span", { className: "soft" }, name), el("pre", {}, text));
  return el("div", { className: "sides" }, side("Arguments", pretty(sent)),
    side("Result", typeof result === "string" ? result : JSON.stringify(result, null, 2)));
}

// Draws what a user's own MCP server sent for one call, and then by itself before the next. Call 0 is its start.
function drawRequests({ call_log: log, trajectory }, number) {
  const made = log?.requests.filter((request) => request.call === number) ?? [];
  if (!made.length) return null;
  const draw = ({ method, path, status, step, batched }) => el("details", { className: "request" },
    el("summary", {}, el("code", {}, el("b", { className: status < 400 ? "soft" : "failed" }, status), ` ${method} ${path}`),
      batched && el("span", { className: "soft" }, " in a batch")),
    step ? drawSides(trajectory.steps[step - 1]) : el("p", { className: "soft" }, "It reached no tool, and changed nothing."));
  const byItself = made.filter((request) => request.background);
  return el("div", { className: "requests", id: `requests-${number}` }, made.filter((request) => !request.background).map(draw),
    byItself.length > 0 && [el("div", { className: "soft" }, number ? "Then the server, by itself:" : "The server, as it started:"), ...byItself.map(draw)]);
}

// The message of a call that broke the schema doesn't say how. Its advice does.
function errorText({ message, remediation }) {
  return [message, remediation ?? []].flat().join(" ");
}

function drawFinish({ outcome, reason, answer, text }, reader) {
  if (!outcome && !answer && !text) return null;
  return section("finish", "Its last words",
    outcome && el("p", {}, el("b", {}, outcome), reason && ` (${spaced(reason)})`, `. ${meaning(TERMS.outcomes, outcome)}`),
    answer && el("p", { className: "text" }, el("b", {}, "Answer: "), answer),
    text && el("p", { className: "text prompt" }, text),
    CLAIM_READERS[reader] && el("p", { className: "soft", id: "reader" }, CLAIM_READERS[reader]));
}

function drawMessage(message) {
  return el("div", { className: "turn" }, el("div", { className: "soft" }, message.role),
    message.role === "tool" ? el("pre", {}, message.text) : el("div", { className: "text" }, message.text),
    (message.calls ?? []).map((call) => el("pre", {}, `${call.name} ${call.arguments}`)));
}
