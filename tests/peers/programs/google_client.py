"""Uses Google's Python client in the way that its argument names: one call, a batch and a patch. Prints what it saw."""

import json
import os
import sys

import google.auth
import httplib2
from google.auth.exceptions import RefreshError
from google.oauth2.credentials import Credentials
from google_auth_httplib2 import Request
from googleapiclient.discovery import build
from googleapiclient.http import BatchHttpRequest

way, token, seen = sys.argv[1], os.environ["TOOLGYM_TOKEN"], {"batch": []}
if way in ("root", "rest"):
    root = os.environ[f"TOOLGYM_{way.upper()}_URL"]
    credentials = Credentials(token, refresh_token=token, token_uri=f"{root}token", client_id="-", client_secret="-")
    endpoint = f"{root}calendar/v3/" if way == "root" else root
    service = build("calendar", "v3", credentials=credentials, client_options={"api_endpoint": endpoint})
    batch = BatchHttpRequest(batch_uri=f"{root}batch/calendar/v3")
else:
    if way == "proxy":
        credentials = Credentials.from_authorized_user_file(os.environ["TOOLGYM_GOOGLE_TOKEN_FILE"])
    else:
        credentials, _ = google.auth.default(scopes=["https://www.googleapis.com/auth/calendar"])
    service = build("calendar", "v3", credentials=credentials)
    batch = service.new_batch_http_request()

if way == "account":
    credentials.refresh(Request(httplib2.Http()))  # its first token is no refresh
events, first_expiry = service.events(), credentials.expiry
try:
    events.list(calendarId="primary").execute()
except RefreshError as error:
    print(json.dumps({"refused": error.args[1]["error"]}))
    sys.exit()
seen["refreshed"] = credentials.expiry != first_expiry


def note(_, reply, error):
    seen["batch"].append(error.status_code if error else reply and reply["summary"])


when = {"start": {"dateTime": "2027-03-01T10:00:00Z"}, "end": {"dateTime": "2027-03-01T11:00:00Z"}}
batch.add(events.insert(calendarId="primary", body={"id": "event1", "summary": "Café", **when}), note)
batch.add(events.get(calendarId="primary", eventId="absent"), note)
batch.add(events.insert(calendarId="primary", body={"id": "event2", "summary": "Slip", **when}), note)
batch.add(events.delete(calendarId="primary", eventId="event2"), note)
batch.execute()
seen["location"] = events.patch(calendarId="primary", eventId="event1", body={"location": 101}).execute()["location"]
print(json.dumps(seen))
