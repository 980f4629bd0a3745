// Draws what came of the player's calls: each reply, the state, and the grade.
// A call is { tool, sent, reply, failed }, with its arguments and its reply as text.

function drawCall(call, number, open) {
  const node = el("details", { className: call.failed ? "failed-call" : "" },
    el("summary", {}, el("span", { className: "soft" }, `${number}. `), el("code", {}, call.tool), " ",
      el("span", { className: call.failed ? "failed" : "passed" }, call.failed ? "error" : "ok"), " ",
      el("code", { className: "soft" }, call.sent.slice(0, 200).replaceAll(/\s+/g, " "))));
  // A reply may be long, so it is drawn only when it is first opened.
  const fill = () => node.children.length === 1 && node.append(
    call.reply === null ? el("p", { className: "soft" }, "The tab had no room to keep this reply.") : drawReply(call.reply),
    el("span", { className: "soft" }, "You sent"), el("pre", { className: "sent" }, call.sent));
  node.ontoggle = fill;
  if (open) fill();
  node.open = open;
  return node;
}

// One click selects a string, ready to copy. One of several lines, such as a file or a page, is shown as those lines.
function drawReply(text) {
  const pieces = text.split(/("(?:[^"\\]|\\.)*":?)/).map((piece, index) => {
    if (index % 2 === 0 || piece.endsWith(":")) return piece;
    const value = JSON.parse(piece);
    if (value.includes("\n")) return el("span", { className: "long-value" }, value);
    return ['"', el("span", { className: "value" }, piece.slice(1, -1)), '"'];
  });
  const node = el("pre", { className: "reply" });
  for (const piece of pieces.flat()) node.append(piece); // too many, perhaps, for one call's arguments
  return node;
}

function drawCalls(calls) {
  const drawn = calls.map((call, index) => drawCall(call, index + 1, index === calls.length - 1)).reverse();
  byId("calls").replaceChildren(...(calls.length ? drawn : [el("p", { className: "soft" }, "Each tool's reply appears here. A tool that lists or searches is a good start.")]));
  byId("save-calls").hidden = calls.length === 0;
  byId("history").scrollTop = 0;
  drawOutcome(calls.at(-1), calls.length);
}

function drawUserMessages(calls) {
  const talk = calls.filter((call) => [FINISH_TOOL, "ask_user"].includes(call.tool) && !call.failed && call.reply);
  const messages = talk.map((call) => JSON.parse(call.reply).reply).filter(Boolean);
  byId("later-messages").replaceChildren(...messages.map((message) => el("blockquote", { className: "text" }, message)));
}

// Saves the calls as `toolgym play` keeps its own, but with no digests of their results.
function saveCalls(episode, calls) {
  const saved = { task: episode.task?.id ?? null, suite: byId("save-calls").dataset.environment, world: null };
  const text = JSON.stringify({ ...saved, calls: calls.map(({ tool, sent }) => [tool, sent, ""]) }, null, 2);
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  el("a", { href, download: "calls.json" }).click();
  URL.revokeObjectURL(href);
}

// Says beside the button how the last call went, so that no error is out of view.
function drawOutcome(call, number) {
  const outcome = byId("outcome");
  outcome.className = call?.failed ? "callout refused text" : "soft text";
  const seeReply = el("button", { type: "button", id: "see-reply", className: "small", onclick: () => byId("history").scrollIntoView() }, "See the reply");
  if (!call) return outcome.replaceChildren();
  if (!call.failed) return outcome.replaceChildren(el("span", { className: "passed" }, "✓ "), `Call ${number}, ${call.tool}, succeeded. `, seeReply);
  const { http_status: status, message, remediation = [] } = JSON.parse(call.reply) ?? {};
  const headline = status >= 500 ? `Call ${number} met an error in the environment` : `Call ${number} was refused`;
  outcome.replaceChildren(el("b", {}, status ? `${headline} (${status}). ` : `${headline}. `), [message, ...remediation].join(" "));
}

function drawState({ view, viewProblem }) {
  const value = view && parseExact(view);
  const nothing = viewProblem ?? "There is nothing to draw.";
  byId("view").replaceChildren(value && Object.keys(value).length ? drawView(value, "Now") : el("p", { className: "soft text" }, nothing));
  scrollToChange(byId("view"));
}

// The pane may be shorter than the view, whose state as it is now comes last. Only the pane scrolls, never the page.
function scrollToChange(pane) {
  const last = (selector) => [...pane.querySelectorAll(selector)].at(-1);
  const week = last(".grid:has(.changed)");
  const change = week?.offsetHeight < pane.clientHeight ? week : last(".block.changed") ?? last(".changed");
  if (!change) return;
  const { top, height } = change.getBoundingClientRect();
  pane.scrollTop += top + height / 2 - pane.getBoundingClientRect().top - pane.clientHeight / 2;
}

// `ending` is { grade, truncated }. Free play has no grade, and ends only when its environment fails.
function gradeOf({ grade, truncated }) {
  if (!grade || grade.error) {
    const cause = grade ? el("pre", {}, grade.error) : null;
    return ["error", "Error: the environment broke", el("p", {}, "This episode has no grade. The error says nothing about how you played."), cause];
  }
  if (grade.passed) return ["passed", "Grade: passed", el("p", {}, "You did what the request called for, and nothing else changed.")];
  return ["failed", "Grade: failed", truncated && el("p", {}, "The episode reached its limit of steps."), failureList(grade)];
}

function drawGrade(ending, ...buttons) {
  const [verdict, headline, ...details] = gradeOf(ending);
  byId("grade").className = `card is-${verdict}`;
  byId("grade").replaceChildren(el("h2", { className: verdict }, headline), el("div", {}, details), el("div", { className: "controls" }, buttons));
}
