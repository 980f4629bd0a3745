const byId = (id) => document.getElementById(id);
let environment, sessionId, tools = [];

async function ask(method, path, body, keepalive = false) {
  const headers = { "Content-Type": "application/json" };
  if (byId("token").value) headers.Authorization = `Bearer ${byId("token").value}`;
  if (sessionId) headers["X-Session-Id"] = sessionId;
  const response = await fetch(path, { method, headers, body: body && JSON.stringify(body), keepalive });
  if (response.status === 401) byId("sign-in").hidden = false;
  const reply = response.status === 204 ? null : await response.json();
  if (!response.ok) throw new Error(reply.detail?.[0]?.msg ?? reply.detail);
  return reply;
}

const reporting = (action) => async (event) => {
  event?.preventDefault();
  byId("problem").textContent = "";
  try { await action(); } catch (error) { byId("problem").textContent = error.message; }
};

const fill = (id, options) => byId(id).replaceChildren(...options.map(([value, label]) => el("option", { value }, label ?? value)));

async function loadSuites() {
  [environment] = await ask("GET", "list_environments");
  fill("suite", (await ask("GET", `${environment}/splits`)).reverse().map((split) => [split.name]));
  byId("sign-in").hidden = true;
  await loadTasks();
}

async function loadTasks() {
  const split = byId("suite").value;
  const { tasks } = split ? await ask("POST", `${environment}/tasks`, { split }) : { tasks: [] };
  fill("task", [...tasks.map((task) => [task.id]), ["", "Free play"]]);
}

const endSession = () => sessionId && ask("DELETE", `sessions/${sessionId}`, undefined, true).catch(() => {});

async function start() {
  await endSession();
  const session = await ask("POST", "sessions", { task: byId("task").value || null });
  sessionId = session.session_id;
  tools = (await ask("POST", "mcp", { jsonrpc: "2.0", id: 1, method: "tools/list", params: { session_id: sessionId } })).result.tools;
  fill("tool", tools.map((tool) => [tool.name]));
  chooseTool();
  byId("prompt").textContent = session.prompt;
  byId("calls").replaceChildren();
  byId("episode").hidden = false;
  await refresh({});
}

function blank(schema) {
  if (schema.type === "object") {
    const names = schema.required ?? Object.keys(schema.properties ?? {}).slice(0, 1);
    return Object.fromEntries(names.map((name) => [name, blank(schema.properties[name])]));
  }
  return schema.enum?.[0] ?? { array: schema.items && [blank(schema.items)], string: "", boolean: false }[schema.type] ?? 0;
}

function chooseTool() {
  const { description, inputSchema } = tools.find((tool) => tool.name === byId("tool").value);
  byId("about").textContent = description;
  byId("schema").textContent = JSON.stringify(inputSchema.properties, null, 2);
  byId("arguments").value = JSON.stringify(blank({ required: [], ...inputSchema }), null, 2);
}

async function call() {
  const [name, sent] = [byId("tool").value, byId("arguments").value];
  const result = await ask("POST", "step", { action: { action_type: "ToolCallAction", tool_name: name, arguments: sent } });
  for (const earlier of byId("calls").children) earlier.open = false;
  byId("calls").prepend(el("details", { open: true, className: result.observation.success ? "" : "failed-call" },
    el("summary", {}, el("code", {}, name)), el("pre", {}, pretty(sent)),
    el("pre", {}, JSON.stringify(result.observation.tool_result, null, 2))));
  await refresh(result);
}

async function refresh(result) {
  const grade = result.metadata?.grade;
  const verdict = grade?.passed ? "passed" : "failed";
  byId("grade").replaceChildren(...(grade ? [el("h2", { className: verdict }, `Grade: ${verdict}`), failureList(grade)] : []));
  byId("call").hidden = Boolean(result.done);
  byId("view").replaceChildren(drawView(await ask("GET", "view"), "Now"));
}

byId("sign-in").onsubmit = reporting(loadSuites);
byId("suite").onchange = reporting(loadTasks);
byId("start").onsubmit = reporting(start);
byId("tool").onchange = chooseTool;
byId("call").onsubmit = reporting(call);
byId("finish").onclick = reporting(async () => refresh(await ask("POST", "finish", {})));
addEventListener("pagehide", endSession);
reporting(loadSuites)();
