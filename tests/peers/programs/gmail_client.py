"""Calls every Gmail method with Google's own client, which keeps Google's address. Prints each reply by its method."""

import json
import os
from base64 import urlsafe_b64encode
from email.message import EmailMessage

from google.oauth2.credentials import Credentials
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError

gmail = build("gmail", "v1", credentials=Credentials(os.environ["TOOLGYM_TOKEN"]), static_discovery=True)
users, replies = gmail.users(), []
messages, threads, drafts, labels = users.messages(), users.threads(), users.drafts(), users.labels()


def call(method, **arguments):
    request = method(userId="me", **arguments)
    reply = request.execute() or {}
    replies.append([request.methodId, reply])
    return reply


def mime(**headers):
    message = EmailMessage()
    for name, value in headers.items():
        message[name.replace("_", "-")] = value
    message.set_content("Thursday suits me.")
    message.add_attachment(b"\x00\xff", maintype="application", subtype="octet-stream", filename="é.bin")
    return {"raw": urlsafe_b64encode(message.as_bytes()).decode()}


since = call(users.getProfile)["historyId"]
[asked] = call(messages.list, q="subject:renewal", labelIds=["INBOX", "UNREAD"])["messages"]
found = call(messages.get, id=asked["id"], format="metadata", metadataHeaders=["Message-ID", "From"])
headers = {header["name"]: header["value"] for header in found["payload"]["headers"]}
reply = mime(To=headers["From"], Subject="Re: Renewal", In_Reply_To=headers["Message-ID"])
sent = call(messages.send, body=reply | {"threadId": asked["threadId"]})
attached = call(threads.get, id=asked["threadId"])["messages"][1]["payload"]["parts"][1]["body"]
call(messages.attachments().get, messageId=sent["id"], id=attached["attachmentId"])
for form in ("full", "minimal", "raw"):
    call(messages.get, id=sent["id"], format=form)

label = call(labels.create, body={"name": "Scratch", "color": {"textColor": "#000000", "backgroundColor": "#ffffff"}})
call(labels.patch, id=label["id"], body={"labelListVisibility": "labelHide"})
call(labels.update, id=label["id"], body=call(labels.get, id=label["id"]) | {"name": "Scraps"})
call(labels.list)

one, two, three = (
    call(method, body=mime(Subject=f"Note {number}"))["id"]
    for number, method in enumerate([messages.insert, messages.import_, messages.insert])
)
call(messages.modify, id=one, body={"addLabelIds": [label["id"]]})
call(messages.batchModify, body={"ids": [one, two], "addLabelIds": ["STARRED"]})
call(threads.modify, id=three, body={"addLabelIds": ["INBOX"]})
for method in (messages.trash, messages.untrash, threads.trash, threads.untrash, messages.delete):
    call(method, id=one)
call(messages.batchDelete, body={"ids": [two]})
call(threads.delete, id=three)
call(labels.delete, id=label["id"])

spare, note = (call(drafts.create, body={"message": mime(Subject=subject)}) for subject in ("Spare", "Note"))
call(drafts.update, id=note["id"], body={"message": mime(To="chen@example.com", Subject="Note")})
call(drafts.get, id=note["id"])
call(drafts.list)
call(drafts.send, body={"id": note["id"]})
call(drafts.delete, id=spare["id"])
call(users.history().list, startHistoryId=since)

pages, request = [], threads.list(userId="me", maxResults=2)
while request:
    pages.append(request.execute())
    replies.append([request.methodId, pages[-1]])
    request = threads.list_next(request, pages[-1])

batched = []
batch = gmail.new_batch_http_request(lambda _, result, error: batched.append(result or error.status_code))
for each in (sent["id"], one, "not-hex"):
    batch.add(messages.get(userId="me", id=each, fields="labelIds"))
batch.execute()
try:
    refused = messages.list(userId="ben@example.com").execute()
except HttpError as error:
    refused = error.status_code
print(json.dumps({"replies": replies, "pages": len(pages), "batch": batched, "refused": refused}))
