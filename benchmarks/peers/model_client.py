"""Talks to a model, as an agent's program would. It is given a file of requests, and perhaps a URL."""

import json
import os
import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

given = json.loads(Path(sys.argv[1]).read_bytes())
url = urlsplit(sys.argv[2] if sys.argv[2:] else os.environ["OPENAI_BASE_URL"])
connection = HTTPConnection(url.netloc)
for body in given["requests"]:
    connection.request("POST", url.path + given["path"], json.dumps(body), {"Authorization": "Bearer made-up-key-1234"})
    reply = connection.getresponse()
    assert reply.status == 200
    reply.read()
print("Done.")
