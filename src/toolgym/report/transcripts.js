// Draws the conversations that a user's own program had with its models, with the steps that reached the episode.
function describeCost(cost) {
  if (!Number.isFinite(cost)) return "unknown";
  return cost > 0 && cost < 0.0001 ? "under $0.0001" : `$${cost.toFixed(cost > 0 && cost < 0.1 ? 4 : 2)}`;
}

function describeTokens(calls) {
  const total = (field) => calls.reduce((sum, call) => sum + (call[field] ?? 0), 0);
  const written = (field) => total(field).toLocaleString("en-US");
  const among = (field, words) => total(field) ? ` (${written(field)} ${words})` : "";
  return `${written("input_tokens")} tokens in${among("cache_read_tokens", "from the cache")}, `
    + `${written("output_tokens")} out${among("reasoning_tokens", "of reasoning")}`;
}

function drawTranscripts(row, { transcripts, trajectory: { steps } }, { calls }) {
  const every = transcripts.flatMap((transcript) => transcript.exchanges);
  const unshown = calls.filter((call) => call.own).length - every.length;
  // The steps after a reply run up to its conversation's next request, or else up to any other that followed them.
  const stepsAfter = (exchange, next) => {
    const later = next ?? every.filter((other) => other.call > exchange.call).sort((a, b) => a.call - b.call)[0];
    const from = exchange.steps_before;
    return steps.slice(from, later?.steps_before)
      .flatMap((step, index) => step.tool === REPLY ? [] : [drawReached(row, step, from + index + 1)]);
  };
  return section("transcripts", "Its own conversation with its model",
    transcripts.map((transcript, index) => drawTranscript(transcript, index, calls, stepsAfter)),
    unshown > 0 && el("p", { className: "soft" },
      `Not shown: ${counted(unshown, "further call")}, which had no readable reply or came after the limit on size.`));
}

function drawTranscript({ tools, messages, exchanges }, index, calls, stepsAfter) {
  const models = [...new Set(exchanges.map((exchange) => calls[exchange.call].model))].join(", ");
  const turns = exchanges.flatMap((exchange, number) => {
    const from = number ? exchanges[number - 1].reply + 1 : 0;
    return [
      ...messages.slice(from, exchange.reply).map(drawMessage),
      drawReply(messages[exchange.reply], exchange, calls[exchange.call]),
      ...stepsAfter(exchange, exchanges[number + 1]),
    ];
  });
  return el("details", { className: "wide transcript", open: index === 0 },
    el("summary", {}, el("b", {}, `Conversation ${index + 1}`), `: ${counted(exchanges.length, "call")} to ${models}`),
    tools.length > 0 && el("details", { className: "turn" },
      el("summary", {}, `Its ${counted(tools.length, "tool")}: `, el("code", {}, tools.map((tool) => tool.name).join(", "))),
      tools.map((tool) => el("pre", {}, `${tool.name}: ${tool.description}\n${tool.schema}`))),
    turns);
}

function drawReply(message, { reply, sent, is_cut_short: isCutShort }, call) {
  const facts = [call.input_tokens ? describeTokens([call]) : "tokens unknown", `${call.seconds.toFixed(2)} s`, `cost ${describeCost(Number(call.cost_usd))}`];
  const dropped = sent ? reply - new Set(sent).size : 0;
  const drawn = drawMessage(message);
  drawn.classList.add("reply");
  drawn.firstChild.append(` · ${facts.join(" · ")}`, isCutShort ? " · cut short" : "",
    dropped > 0 ? ` · not sent ${dropped} of the messages above` : "");
  return drawn;
}

function drawReached(row, step, number) {
  return el("div", { className: "reached clipped" }, "Reached the episode as ", stepLink(row, number), ": ", el("code", {}, step.tool),
    step.error_type && el("span", { className: "failed" }, ` ${step.error_type}`), " ", el("code", { className: "soft" }, step.arguments));
}
