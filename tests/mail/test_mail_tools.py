"""The tools that a model is shown."""

import json

import httpx2

from tests.support.mail import ANA, BEN, CHEN, DANA, HOUR, MAIL, NOW, TEAM, callers, headers_in, plant
from tests.support.processes import ROOT, run_server
from toolgym.authoring import Start
from toolgym.core.episode import Episode
from toolgym.envs.mail import TOOLS, Attachment
from toolgym.loading.files import world_document

BAD = (400, "invalidArgument")


def test_rest_methods_are_not_listed_and_answer_whatever_tools_are_chosen(world):
    def listed(episode):
        return [tool["name"] for tool in episode.seat().list_tools()]

    common = Episode(MAIL, Start(world, ANA, NOW), tools=["common"])
    assert listed(callers(world)[0].episode) == [tool.name for tool in TOOLS]
    assert listed(common) == ["messages_list", "threads_get", "messages_send", "drafts_create", "messages_modify"]
    assert common.seat().call("gmail_get_profile", {})["emailAddress"] == ANA
    assert common.seat().call("labels_list", {})["error_type"] == "unknown_tool"
    assert len(json.dumps(common.seat().list_tools())) < 5_000  # about 1,400 tokens


def test_a_hit_needs_no_further_call_and_fields_narrow_any_read(world):
    message = plant(world, text="Is it ready?\n\n> Earlier words", labels=["INBOX", "Finance"])
    ana, _, _ = callers(world)
    assert ana.newest() == {
        "id": message.id,
        "threadId": message.thread,
        "from": f"Ben Okafor <{BEN}>",
        "subject": "Budget",
        "date": "2027-03-01T09:00+01:00",
        "labels": ["Finance", "INBOX"],
        "snippet": "Is it ready?",
    }
    narrow = {"id": message.id, "subject": "Budget"}
    assert ana.messages_list(fields=["subject"])["messages"] == [narrow]
    assert ana.threads_get(id=message.id, fields=["subject"])["messages"] == [narrow]
    assert ana.messages_get(id=message.id, fields=["subject"]) == narrow


def test_reading_changes_nothing(world):
    message = plant(world)
    ana, _, _ = callers(world)
    for tool in ("messages_get", "threads_get", "gmail_messages_get", "gmail_threads_get"):
        ana.attempt(tool, id=message.id)
    assert (ana.episode.state is world, ana.found("is:unread")) == (True, ["Budget"])


def test_a_reply_goes_to_reply_to_and_a_reply_to_all_leaves_out_the_user_and_bcc(world):
    message = plant(world, sender=DANA, reply_to="desk@client.test", to=[ANA, BEN], cc="eve@client.test", bcc=CHEN)
    ana, ben, chen = callers(world)
    one = ana.messages_send(inReplyTo=message.id, body="Yes.")
    assert one == {"id": one["id"], "threadId": message.thread, "to": "desk@client.test", "subject": "Re: Budget"}
    everyone = ana.messages_send(inReplyTo=message.id, replyAll=True, cc=["fay@client.test"])
    assert everyone["cc"] == f"Ben Okafor <{BEN}>, eve@client.test, fay@client.test"
    assert (len(ben.threads_get(id=ben.newest()["id"])["messages"]), chen.found()) == (2, ["Budget"])
    assert ana.messages_send(inReplyTo=one["id"], body="A reminder.")["to"] == "desk@client.test"


def test_a_forward_carries_the_text_and_the_attachments(world):
    message = plant(world, text="The figures.", attachments=[Attachment("q1.csv", b"a,1", "text/csv")])
    ana, _, chen = callers(world)
    ana.messages_send(forward=message.id, to=[CHEN], body="See below.")
    got = chen.messages_get(id=chen.newest()["id"])
    assert (got["subject"], got["body"][:10], got["body"][-12:]) == ("Fwd: Budget", "See below.", "The figures.")
    assert chen.attachments_get(messageId=got["id"], filename="q1.csv")["text"] == "a,1"


def test_a_draft_reaches_nobody_until_it_is_sent(world):
    message = plant(world)
    ana, ben, _ = callers(world)
    draft, spare = ana.drafts_create(inReplyTo=message.id, body="Soon."), ana.drafts_create(body="A note.")
    assert (ben.found(), ana.fails("drafts_send", draftId=spare["draftId"])) == (["Budget"], BAD)
    assert ana.drafts_send(draftId=draft["draftId"])["threadId"] == message.thread
    ana.drafts_delete(draftId=spare["draftId"])
    assert (ana.found("in:drafts"), ben.found()) == ([], ["Re: Budget", "Budget"])


def test_a_group_reaches_each_member_once(world):
    ana, ben, chen = callers(world)
    ana.messages_send(to=[TEAM, f"Ben <{BEN.upper()}>"], subject="All")
    assert (ben.found(), chen.found(), ana.newest()["labels"]) == (["All"], ["All"], ["INBOX", "SENT", "UNREAD"])


def test_labels_go_by_name_and_a_bad_call_changes_nothing(world):
    first = plant(world, hours_ago=2)
    plant(world, None, answers=first.letter)
    ana, _, _ = callers(world)
    assert "Finance" in ana.attempt("messages_modify", ids=[first.id], add=["Money"])["remediation"][0]
    assert ana.fails("messages_modify", ids=[first.id, "ab"], add=["finance"])[0] == 404
    assert ana.messages_modify(ids=[first.id], add=["finance"]) == {"changed": 1}
    ana.labels_create(name="Money")
    assert ana.messages_modify(threadIds=[first.thread], add=["Money", "TRASH"]) == {"changed": 2}
    assert (ana.found("in:inbox"), ana.labels_list()["own"]) == ([], ["Finance", "Money"])
    assert ana.messages_modify(ids=[first.id], add=["INBOX"]) == {"changed": 1}
    assert ana.found("in:inbox") == ["Budget"]


def test_a_callers_text_stays_out_of_the_headers(world):
    ana, ben, chen = callers(world)
    ana.messages_send(to=[f'"Okafor, B\\"" <{BEN}>'], subject=f"Hi\r\nBcc: {CHEN} =?utf-8?q?x?=", body="\x00\u2028.")
    headers = headers_in(ben.gmail_messages_get(id=ben.newest()["id"]))
    assert (headers["subject"], "bcc" in headers, chen.found()) == (f"Hi Bcc: {CHEN} =?utf-8?q?x?=", False, [])
    wrong = [{"to": ["Ben"]}, {"to": ["(" * 999]}, {}, {"to": [BEN], "replyAll": True}]
    assert {ana.fails("messages_send", **arguments) for arguments in wrong} == {BAD}


def test_a_long_text_is_read_in_pieces(world):
    message = plant(world, text="a" * 20_000 + "end")
    ana, _, _ = callers(world)
    assert ana.messages_get(id=message.id)["body"].endswith("a\n[3 more characters, from offset 20000]")
    assert ana.messages_get(id=message.id, offset=20_000)["body"] == "end"


def test_history_gives_what_came_since_and_only_once_it_has_come(world):
    old, queued = plant(world), plant(world, "Later", at=NOW + HOUR)
    ana, _, _ = callers(world)
    since = ana.gmail_get_profile()["historyId"]
    assert ana.gmail_history_list(startHistoryId=since) == {"historyId": since}
    ana.gmail_messages_trash(id=old.id)
    ana.messages_wait(minutes=90)
    first = ana.gmail_history_list(startHistoryId=since, maxResults=1)
    [trashed], [came] = first["history"], ana.gmail_history_list(startHistoryId=since, **_next(first))["history"]
    assert [trashed[key][0]["labelIds"] for key in ("labelsAdded", "labelsRemoved")] == [["TRASH"], ["INBOX"]]
    assert (came["messagesAdded"][0]["message"]["id"], came["id"]) == (queued.id, first["historyId"])
    assert ana.gmail_history_list(startHistoryId=since, historyTypes=["messageAdded"])["history"] == [came]


def test_a_server_takes_a_world_with_its_files_and_serves_gmails_paths():
    world = MAIL.worlds.bundle(world_document(ROOT / "examples" / "own-mail" / "world.yaml"))
    with run_server("mail") as server:
        session = httpx2.post(f"{server.url}/sessions", json={"world": world}).json()
        for root in (server.url, session["rest_url"].rstrip("/")):
            headers = {"Authorization": f"Bearer {session['token']}"}
            reply = httpx2.get(f"{root}/gmail/v1/users/me/profile?fields=messagesTotal", headers=headers)
            assert reply.json() == {"messagesTotal": 4}


def _next(page):
    return {"pageToken": page["nextPageToken"]}
