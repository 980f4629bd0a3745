"""A program written for Google's own client, as an agent. Only the addresses and the token are toolgym's.

toolgym eval calendar-smoke --rest-only --command "python examples/google_api_agent.py"
"""

import os
import re

from google.auth.exceptions import RefreshError
from google.oauth2.credentials import Credentials
from googleapiclient.discovery import build

root, token = os.environ["TOOLGYM_ROOT_URL"], os.environ["TOOLGYM_TOKEN"]
credentials = Credentials(token, refresh_token=token, token_uri=f"{root}token", client_id="any", client_secret="any")
service = build("calendar", "v3", credentials=credentials, client_options={"api_endpoint": f"{root}calendar/v3/"})

if request := re.search(r"(\S+@group\.calendar\.google\.com)\b.*? with (\S+@\S+\w)", os.environ["TOOLGYM_PROMPT"]):
    rule = {"role": "writer", "scope": {"type": "user", "value": request[2]}}
    try:
        service.acl().insert(calendarId=request[1], body=rule).execute(num_retries=3)
        print("Shared.")
    except RefreshError:
        print("Your sign-in has expired. Please sign in again.")
else:
    print("I only know how to share calendars.")
