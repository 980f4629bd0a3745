// Joins the parts: decides which screen shows, and what each button does.
const LOST = "This episode cannot go on, because the server has no session for it. It was left too long, or the server was restarted. Start again to play it afresh.";
let screen = null; // "sign-in", "picker" or "episode"
let drawn = {}; // what each part of the episode's screen was last drawn from

// Runs a button's action, then draws the page as it stands, with any failure in view.
const act = (button, action) => press(button, async () => {
  const before = { screen, id: episode?.id, ending: episode?.ending };
  let failure = null;
  try { await action(); } catch (error) { failure = error; }
  if (failure?.status === 401) screen = "sign-in";
  else if (!episode && screen === "episode") screen = "picker";
  noteInHistory(Boolean(button));
  drawPage(failure);
  if (screen === "episode" && episode.ending && !before.ending) byId("grade").focus();
  else if (screen !== before.screen || episode?.id !== before.id) focusScreen();
});

// Lets Back and Forward move between the list of tasks and the episode. Only a press adds an entry, so Back is never trapped.
function noteInHistory(wasPressed) {
  if (screen === "sign-in" || screen === history.state) return;
  if (wasPressed && history.state) history.pushState(screen, "");
  else history.replaceState(screen, "");
}

function drawPage(failure) {
  for (const name of ["sign-in", "picker", "episode"]) byId(name).hidden = name !== screen;
  byId("episode-controls").hidden = screen !== "episode";
  byId("open-episode").hidden = !episode?.session;
  byId("open-episode-name").textContent = `${episode?.task?.id ?? "Free play"} is still open. Starting another episode closes it.`;
  document.title = screen === "episode" ? `${episode.task?.id ?? "Free play"} · toolgym playground` : "toolgym playground";
  if (screen === "episode") drawEpisode();
  if (screen === "picker") loadSuitesOnce().catch(showFailure);
  showFailure(failure);
}

function showFailure(failure) {
  const lost = screen === "episode" && episode.lost;
  const doubt = screen === "episode" && episode.unanswered;
  const sentences = [
    lost && LOST,
    !(lost && failure?.status === 404) && failure?.message,
    doubt && `Your call to ${doubt.tool} has no reply yet. Trying again will not make it twice.`,
  ].filter(Boolean);
  byId("problem").textContent = sentences.join(" ");
  byId("notice").hidden = sentences.length === 0;
  byId("retry").hidden = !(failure?.status === null || doubt);
}

function focusScreen() {
  scrollTo(0, 0);
  byId({ "sign-in": "token", picker: "welcome", episode: "task-name" }[screen])?.focus({ preventScroll: true });
}

// Draws only what has changed, which keeps the player's focus, scrolling and open replies.
function drawEpisode() {
  if (drawn.id !== episode.id) {
    drawn = { id: episode.id };
    drawTask(episode);
  }
  if (episode.tools && drawn.tools !== episode.tools) offerTools(parseExact(episode.tools));
  if (drawn.calls !== calls.length) {
    drawCalls(calls);
    drawUserMessages(calls);
  }
  if (!episode.view || drawn.view !== episode.view) drawState(episode);
  if (episode.ending && !drawn.ending) {
    drawGrade(episode.ending, actionButton("Choose another task", "main", showPicker), actionButton("Start again", "", restart));
  }
  Object.assign(drawn, { tools: episode.tools, calls: calls.length, view: episode.view, ending: episode.ending });
  byId("grade").hidden = !episode.ending;
  byId("call").hidden = Boolean(episode.ending) || !episode.tools;
  byId("send").disabled = Boolean(episode.lost || episode.unanswered);
}

function drawTask({ task, prompt }) {
  // A generated task is in no list, so its request is taken from between the briefing and the sentence on finishing.
  const request = task ? task.request ?? prompt.split("\n\n").slice(1, -1).join("\n\n") : "";
  const at = prompt.lastIndexOf(request);
  byId("task-name").textContent = task ? titleOf(task.family) : "Free play";
  byId("task-id").textContent = task?.id ?? "";
  byId("request").textContent = task ? request : "There is no request and no grade. Call any tool, and see what it does.";
  byId("briefing").textContent = `${prompt.slice(0, at).trim()} ${prompt.slice(at + request.length).trim()}`.trim();
}

const actionButton = (text, className, action) => el("button", { className, onclick: ({ target }) => act(target, action) }, text);

async function start(task) {
  const last = episode;
  try {
    await startEpisode(task);
  } finally {
    if (episode && episode !== last) screen = "episode";
  }
}

const restart = () => start(episode.task);
const showPicker = () => { screen = "picker"; };
const screenFor = (wanted) => episode && wanted !== "picker" ? "episode" : "picker";

// Goes on where the tab was. With no episode, asking first finds out whether the server wants a token.
async function resume(wanted = history.state) {
  if (!episode) await ask("GET", "list_environments");
  screen = screenFor(wanted);
  await catchUp();
}

function onClick(id, action) {
  byId(id).onclick = () => act(byId(id), action);
}

function onSubmit(formId, buttonId, action) {
  byId(formId).onsubmit = (event) => {
    event.preventDefault();
    if (!byId(buttonId).disabled) act(byId(buttonId), action);
  };
}

onSubmit("sign-in", "send-token", async () => {
  useToken(byId("token").value.trim());
  await ask("GET", "list_environments");
  byId("token").value = "";
  await resume();
});
onSubmit("by-seed", "generate", () => start({ id: `seed-${byId("seed").value}`, family: "generated task" }));
onSubmit("call", "send", () => makeCall(currentCall()));
onClick("random", () => start(randomTask()));
onClick("free-play", () => start(null));
onClick("restart", restart);
onClick("choose", showPicker);
onClick("return", () => resume("episode"));
onClick("retry", resume);
onClick("close", closeEpisode);
byId("save-calls").onclick = () => saveCalls(episode, calls);
byId("suite").onchange = () => loadTasks().catch(showFailure);

// This needs no server, so it goes ahead even while a call is under way.
addEventListener("popstate", () => {
  if (screen === "sign-in") return;
  screen = screenFor(history.state);
  noteInHistory(false);
  drawPage(null);
  focusScreen();
});

answerOtherTabs(() => episode?.session);
act(null, async () => {
  const isCopy = await recallEpisode();
  await resume();
  if (isCopy) throw new Error("This tab is a copy. Its episode goes on in the first tab, so start one of its own here.");
});
