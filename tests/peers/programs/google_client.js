// Uses Google's Node client in the way that its argument names: one call, a batch and a patch. Prints what it saw.
const { readFileSync } = require("node:fs");
const { auth: { GoogleAuth, OAuth2 }, calendar } = require("@googleapis/calendar");

const { env } = process;
const way = process.argv[2];
const rootUrl = env[`TOOLGYM_${way.toUpperCase()}_URL`];
const read = (path) => JSON.parse(readFileSync(path));

async function signIn() {
  if (way === "account") {
    const scopes = ["https://www.googleapis.com/auth/calendar"];
    return new GoogleAuth({ scopes, clientOptions: { forceRefreshOnFailure: true } }).getClient();
  }
  if (rootUrl) {
    const client = new OAuth2({ endpoints: { oauth2TokenUrl: `${rootUrl}token` } });
    client.setCredentials({ access_token: env.TOOLGYM_TOKEN, refresh_token: env.TOOLGYM_TOKEN });
    return client;
  }
  const { installed } = read(env.TOOLGYM_GOOGLE_CLIENT_FILE);
  const client = new OAuth2(installed.client_id, installed.client_secret, installed.redirect_uris[0]);
  client.setCredentials(read(env.TOOLGYM_GOOGLE_TOKEN_FILE));
  return client;
}

// The client has no batches of its own, so programs write them by hand and send them through its auth client.
async function batch(auth, requests) {
  const parts = requests.map(([line, body]) =>
    `--cut\r\nContent-Type: application/http\r\n\r\n${line} HTTP/1.1\r\n\r\n${body ? JSON.stringify(body) : ""}\r\n`);
  const reply = await auth.request({
    url: `${rootUrl ?? "https://www.googleapis.com/"}batch/calendar/v3`,
    method: "POST",
    headers: { "Content-Type": "multipart/mixed; boundary=cut" },
    body: `${parts.join("")}--cut--`,
    responseType: "text",
  });
  const boundary = reply.headers.get("content-type").split("boundary=")[1];
  return reply.data.split(`--${boundary}`).slice(1, -1).map((part) => {
    const body = part.split("\r\n\r\n")[2].trim();
    return body && (JSON.parse(body).summary ?? JSON.parse(body).error.code);
  });
}

async function main() {
  const auth = await signIn();
  const { events } = calendar({ version: "v3", auth, ...(rootUrl && { rootUrl }) });
  const seen = { refreshed: false };
  await auth.getAccessToken(); // a service account's first token is no refresh
  auth.on("tokens", () => (seen.refreshed = true));
  await events.list({ calendarId: "primary" });
  const path = "/calendar/v3/calendars/primary/events";
  const when = { start: { dateTime: "2027-03-01T10:00:00Z" }, end: { dateTime: "2027-03-01T11:00:00Z" } };
  seen.batch = await batch(auth, [
    [`POST ${path}`, { id: "event1", summary: "Café", ...when }],
    [`GET ${path}/absent`],
    [`POST ${path}`, { id: "event2", summary: "Slip", ...when }],
    [`DELETE ${path}/event2`],
  ]);
  const patched = await events.patch({ calendarId: "primary", eventId: "event1", requestBody: { location: 101 } });
  return { ...seen, location: patched.data.location };
}

main()
  .catch((error) => ({ refused: error.response?.data?.error ?? error.stack }))
  .then((seen) => console.log(JSON.stringify(seen)));
