"""A program written for Google's own client, as an agent. Only the endpoint and the token are toolgym's.

toolgym eval calendar-smoke --rest-only --command "python examples/google_api_agent.py"
"""

import os
import re

from google.oauth2.credentials import Credentials
from googleapiclient.discovery import build

credentials = Credentials(os.environ["TOOLGYM_TOKEN"])
service = build(
    "calendar", "v3", credentials=credentials, client_options={"api_endpoint": os.environ["TOOLGYM_REST_URL"]}
)

if request := re.search(r"(\S+@group\.calendar\.google\.com)\b.*? with (\S+@\S+\w)", os.environ["TOOLGYM_PROMPT"]):
    service.acl().insert(
        calendarId=request[1], body={"role": "writer", "scope": {"type": "user", "value": request[2]}}
    ).execute()
    print("Shared.")
else:
    print("I only know how to share calendars.")
