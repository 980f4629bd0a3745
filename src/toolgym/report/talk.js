// Draws what an agent and its user said to each other after the first request.
const REPLY = "(reply)";
const SPOKEN_IN = { [REPLY]: ["text"], ask_user: ["question"], task_finish: ["message", "answer"] };

const isTalk = (step) => Object.hasOwn(SPOKEN_IN, step.tool) && !step.error_type;
const stepName = (step) => step.tool === REPLY ? "A reply to the user" : el("code", {}, step.tool);

function saidIn(step) {
  const sent = JSON.parse(step.arguments);
  return SPOKEN_IN[step.tool].map((name) => sent[name]).filter(Boolean).join("\n") || `(${sent.outcome ?? "nothing"})`;
}

// Where the user never answered, the agent's last words are all that was said, and they have their own section.
function drawTalk(row, steps, heard) {
  if (!steps.some((step) => isTalk(step) && step.result.reply)) return null;
  const line = (kind, speaker, text) => el("div", { className: `said ${kind}` }, el("div", { className: "soft" }, speaker), el("div", { className: "text" }, text));
  const worded = [...heard];
  return section("talk", "What was said next", steps.flatMap((step, index) => isTalk(step) && [
    line("by-agent", ["The agent, at ", stepLink(row, index + 1)], saidIn(step)),
    Boolean(step.result.reply) && line("by-user", "The user", worded.shift() ?? step.result.reply),
  ]));
}
