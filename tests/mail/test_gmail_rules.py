"""One test for each of the numbered rules in docs/mail.md."""

import re
from datetime import UTC, datetime

import pytest

from tests.support.discovery import gmail_methods
from tests.support.mail import ANA, BEN, CHEN, DANA, HOUR, NOW, callers, decoded, encoded, headers_in, plant, raw
from tests.support.processes import ROOT
from toolgym.envs.mail import Attachment
from toolgym.envs.mail.rest import REST_METHODS
from toolgym.envs.mail.rules.access import SCOPES

BAD = (400, "invalidArgument")


def ids(listing):
    return [each["id"] for each in listing.get("messages", ())]


def test_every_rule_on_the_page_has_its_test():
    numbers = re.findall(r"^\| M(\d+) ", (ROOT / "docs" / "mail.md").read_text(), re.MULTILINE)
    tested = {found[1] for name in globals() if (found := re.match(r"test_m(\d+)_", name))}
    assert set(numbers) == tested == set(map(str, range(1, 26)))


def test_routes_and_scopes_are_those_of_the_discovery_document(world):
    assert set(gmail_methods()) - {tool.name for tool in REST_METHODS} == {"gmail_watch", "gmail_stop"}
    for scope in SCOPES:
        world.set_scopes(ANA, [scope])
        ana, _, _ = callers(world)
        for tool in REST_METHODS:
            method = gmail_methods()[tool.name]
            assert tool.route == f"{method['httpMethod']} {method['path'].removeprefix('gmail/v1/')}"
            given = {"id": "ab", "messageId": "ab", "ids": ["ab"], "format": "minimal", "startHistoryId": "1"}
            is_allowed = any(each.rstrip("/").endswith(f"/{scope}") for each in method["scopes"])
            assert (ana.fails(tool.name, **given)[0] != 403) == is_allowed, (scope, tool.name)


def test_the_metadata_scope_allows_no_search_and_no_body(world):
    message = plant(world)
    world.set_scopes(ANA, ["gmail.metadata"])
    ana, _, _ = callers(world)
    assert headers_in(ana.gmail_messages_get(id=message.id, format="metadata"))["subject"] == "Budget"
    refused = [("gmail_messages_list", {"q": "a"}), ("gmail_messages_get", {"id": message.id}), ("messages_list", {})]
    assert {ana.fails(tool, **given) for tool, given in refused} == {(403, "insufficientPermissions")}


def test_m1_listings_give_ids_in_pages(world):
    for number in range(510):
        plant(world, f"Note {number}", at=NOW - number // 2, text="Hi")
    ana, _, _ = callers(world)
    first = ana.gmail_messages_list()
    assert (len(first["messages"]), set(first["messages"][0])) == (100, {"id", "threadId"})
    assert set(ana.gmail_threads_list()["threads"][0]) == {"id", "snippet", "historyId"}
    for tool, key in (("gmail_messages_list", "messages"), ("gmail_threads_list", "threads")):
        most = ana.attempt(tool, maxResults=9_999)
        rest = ana.attempt(tool, pageToken=most["nextPageToken"])
        assert (len(most[key]), len({each["id"] for each in most[key] + rest[key]})) == (500, 510)
        assert (len(rest[key]), "nextPageToken" in rest) == (10, False)


def test_m2_the_estimate_is_no_count_and_an_empty_listing_has_no_array(world):
    for number in range(3):
        plant(world, f"Note {number}")
    ana, _, _ = callers(world)
    assert ana.gmail_messages_list(maxResults=2)["resultSizeEstimate"] == 201
    assert ana.gmail_messages_list(q="absent") == ana.gmail_drafts_list() == {"resultSizeEstimate": 0}


def test_m3_the_newest_comes_first(world):
    planted = {hours: plant(world, hours_ago=hours).id for hours in (2, 3, 1)}
    assert ids(callers(world)[0].gmail_messages_list()) == [planted[1], planted[2], planted[3]]


def test_m4_spam_and_trash_are_hidden_and_every_label_is_needed(world):
    _, spam, _, both = (
        plant(world, str(labels), labels=labels) for labels in (["INBOX"], ["SPAM"], ["TRASH"], ["INBOX", "STARRED"])
    )
    ana, _, _ = callers(world)
    assert (len(ids(ana.gmail_messages_list())), len(ids(ana.gmail_messages_list(includeSpamTrash=True)))) == (2, 4)
    assert ids(ana.gmail_messages_list(labelIds=["INBOX", "STARRED"])) == [both.id]
    assert ids(ana.gmail_messages_list(labelIds=["SPAM"])) == [spam.id]


@pytest.mark.parametrize("is_indexed", [True, False])
def test_m5_the_search_syntax(world, is_indexed):
    files = [Attachment("plan.csv", b"zebra", "text/csv")]
    first = plant(world, "A", 1, cc=CHEN, text="The quarterly budget is late.", labels=["INBOX", "Big Deals/Open"])
    plant(world, "B", 50, sender=f"Dana Reyes <{DANA}>", text="Budget, quarterly. 会議室の予約", attachments=files)
    plant(world, "C", 24 * 40, sender=ANA, to=BEN, text="Budgeting CAFÉ")
    plant(world, "D", 2, text="budget", labels=["TRASH"])
    if is_indexed:
        world.settle()
    ana, _, _ = callers(world)
    expected = {
        "budget": "AB",
        "BUDGET quarterly": "AB",
        '"quarterly budget"': "A",
        "budg": "",
        "café": "C",
        "会議": "B",
        "from:dana": "B",
        f"from:{BEN}": "A",
        "from:client.test": "B",
        'from:"Dana Reyes"': "B",
        "from:me": "C",
        "to:ben": "C",
        "cc:chen": "A",
        "subject:b": "B",
        "subject:(a OR c)": "AC",
        "{from:dana from:me}": "BC",
        "label:big-deals-open": "A",
        "label:none": "",
        "in:inbox": "AB",
        "in:sent": "C",
        "in:trash": "D",
        "budget in:anywhere": "ADB",
        "-in:trash budget": "AB",
        "is:unread": "B",
        "is:read": "AC",
        "zebra": "B",
        "has:attachment": "B",
        "filename:csv": "B",
        "after:2027/02/28": "A",
        "before:2/28/2027": "BC",
        "newer_than:1d": "A",
        "older_than:1m": "C",
        f"rfc822msgid:<{first.letter.message_id}>": "A",
        "budget -late": "B",
        "-(late OR zebra)": "C",
        "late OR zebra from:dana": "B",
        "late or zebra": "",
        "after:2027/01/01 before:2027/02/28 budget": "B",
        "(late": "A",
        'late) "': "A",
        "OR - late": "A",
    }
    assert {query: "".join(ana.found(query)) for query in expected} == expected
    assert {ana.fails("messages_list", q=q) for q in ("after:soon", "newer_than:2", "(" * 300)} == {BAD}


def test_m6_a_date_is_midnight_in_pst_and_seconds_are_exact(world):
    midnight = int(datetime(2027, 2, 27, 8, tzinfo=UTC).timestamp())
    plant(world, "Early", at=midnight - 1)
    plant(world, "Late", at=midnight)
    world.settle()
    ana, _, _ = callers(world)
    assert ana.found("after:2027/02/27") == ana.found(f"after:{midnight}") == ["Late"]
    assert ana.found("before:2027/02/27") == ana.found(f"before:{midnight}") == ["Early"]


def test_m7_a_query_must_match_within_one_message(world):
    plant(world, None, answers=plant(world, hours_ago=2, text="apples").letter, text="pears")
    ana, _, _ = callers(world)
    assert len(ana.gmail_threads_list(q="apples OR pears")["threads"]) == 1
    assert "threads" not in ana.gmail_threads_list(q="apples pears")


def test_m8_the_inbox_lacks_the_users_own_replies(world):
    message = plant(world)
    ana, _, _ = callers(world)
    ana.messages_send(inReplyTo=message.id, body="Yes.")
    assert (ana.found("in:inbox"), len(ana.threads_get(id=message.thread)["messages"])) == (["Budget"], 2)


def test_m9_a_long_thread_hides_nothing(world):
    talk = [{"sender": BEN, "to": ANA, "at": NOW - 100 + number, "text": f"word{number}"} for number in range(9)]
    world.deliver_thread("Long", talk)
    ana, _, _ = callers(world)
    [thread] = ana.gmail_threads_list(q="word7")["threads"]
    assert thread["snippet"] == ana.newest("word7")["snippet"] == "word7"
    assert [each["snippet"] for each in ana.gmail_threads_get(id=thread["id"])["messages"]] == [
        each["text"] for each in talk
    ]


def test_m10_the_four_formats(world):
    message = plant(world, text="Hi")
    ana, _, _ = callers(world)
    full, minimal, as_raw = (ana.gmail_messages_get(id=message.id, format=each) for each in ("full", "minimal", "raw"))
    assert full == ana.gmail_messages_get(id=message.id) == minimal | {"payload": full["payload"]}
    assert ("payload" in as_raw, "Subject: Budget\r\n" in decoded(as_raw["raw"])) == (False, True)
    narrowed = ana.gmail_messages_get(id=message.id, format="metadata", metadataHeaders=["subject"])
    assert narrowed["payload"] == {"mimeType": "text/plain", "headers": [{"name": "Subject", "value": "Budget"}]}
    assert ana.fails("gmail_threads_get", id=message.thread, format="raw") == BAD


def test_m11_a_body_is_a_tree_and_an_attachment_needs_another_call(world):
    message = plant(world, text="Olá", html="<p>Hi</p>", attachments=[Attachment("é.csv", b"a,b", "text/csv")])
    ana, _, _ = callers(world)
    top = ana.gmail_messages_get(id=message.id)["payload"]
    words, file = top["parts"]
    assert (top["body"], words["body"], words["mimeType"]) == ({"size": 0}, {"size": 0}, "multipart/alternative")
    assert [(part["partId"], decoded(part["body"]["data"]).strip()) for part in words["parts"]] == [
        ("0.0", "Olá"),
        ("0.1", "<p>Hi</p>"),
    ]
    assert (file["filename"], set(file["body"])) == ("é.csv", {"attachmentId", "size"})
    got = ana.gmail_messages_attachments_get(messageId=message.id, id=file["body"]["attachmentId"])
    assert got == {"size": 3, "data": "YSxi"}


def test_m12_the_content_may_be_only_in_html(world):
    message = plant(world, html="<style>p{}</style><p>Pay &amp; go <a href='https://x.test/1'>here</a></p>")
    ana, ben, _ = callers(world)
    assert ana.gmail_messages_get(id=message.id)["payload"]["mimeType"] == "text/html"
    assert ana.messages_get(id=message.id)["body"] == "Pay & go here <https://x.test/1>"
    both = f"To: {BEN}\nContent-Type: multipart/alternative; boundary=b\n\n--b\n\nSee HTML\n--b\n"
    ana.gmail_messages_send(raw=encoded(f"{both}Content-Type: text/html\n\nThe meeting is off, sorry.\n--b--".encode()))
    assert ben.messages_get(id=ben.newest()["id"])["body"] == "The meeting is off, sorry."


def test_m13_snippets_dates_and_the_case_of_headers(world):
    message = plant(world, text="It's <b> & " + "long " * 100)
    ana, _, _ = callers(world)
    got, sent = ana.gmail_messages_get(id=message.id), ana.gmail_messages_send(raw=raw())
    assert (got["snippet"][:26], len(got["snippet"]) < 250) == ("It&#39;s &lt;b&gt; &amp; l", True)
    assert got["internalDate"] == f"{NOW - HOUR}000"
    names = [{h["name"] for h in each["payload"]["headers"]} for each in (got, ana.gmail_messages_get(id=sent["id"]))]
    assert ("Message-ID" in names[0], "Message-Id" in names[1]) == (True, True)


def test_m14_send_takes_raw_and_returns_only_ids_and_labels(world):
    ana, ben, chen = callers(world)
    sent = ana.gmail_messages_send(raw=raw(To=DANA, Cc=BEN, Bcc=CHEN, From=f"Boss <{BEN}>").rstrip("="))
    assert sent == {"id": sent["id"], "threadId": sent["id"], "labelIds": ["SENT"]}
    assert ben.newest()["from"] == chen.newest()["from"] == f"Boss <{ANA}>"
    assert headers_in(ben.gmail_messages_get(id=ben.newest()["id"]))["from"] == f"Boss <{ANA}>"
    wrong = [None, "not base64!", encoded(b"Just words."), raw(To=None), raw(To="ben")]
    assert {ana.fails("gmail_messages_send", raw=each) for each in wrong} == {BAD}
    assert set(ana.gmail_messages_modify(id=sent["id"], addLabelIds=["STARRED"])) == set(sent)
    assert set(ana.gmail_messages_trash(id=sent["id"])) == set(sent)


def test_m15_a_subject_in_bare_utf8_arrives_garbled(world):
    ana, ben, _ = callers(world)
    ana.gmail_messages_send(raw=encoded(f"To: {BEN}\nSubject: Café\n\nHi".encode()))
    ana.gmail_messages_send(raw=raw(Subject="Café"))
    ana.messages_send(to=[BEN], subject="Thé")
    assert ben.found() == ["Thé", "Café", "CafÃ©"]
    assert headers_in(ben.gmail_messages_get(id=ben.newest()["id"]))["subject"] == "Thé"


def threads_joined(world, *, by_id=True, subject="RE: budget", answering="<{0.letter.message_id}>"):
    """Whether a reply joins the thread for its sender, and for its recipient."""
    message = plant(world)
    ana, ben, _ = callers(world)
    answered = answering and answering.format(message)
    reply = raw(Subject=subject, In_Reply_To=answered, References=answered)
    sent = ana.gmail_messages_send(raw=reply, threadId=message.thread if by_id else None)
    return sent["threadId"] == message.thread, len(ben.gmail_threads_list()["threads"]) == 1


def test_m16_joining_a_thread_takes_its_id_the_headers_and_the_subject(world):
    assert threads_joined(world.copy()) == (True, True)
    assert threads_joined(world.copy(), subject="Other") == (False, False)
    assert threads_joined(world.copy(), by_id=False) == (False, True)


def test_m17_with_the_id_alone_only_the_sender_sees_a_reply(world):
    assert threads_joined(world.copy(), answering=None) == (True, False)
    assert threads_joined(world.copy(), answering="<{0.id}>") == (True, False)


def test_m18_rest_works_out_no_recipients(world):
    message = plant(world, cc=CHEN)
    ana, _, chen = callers(world)
    ana.gmail_messages_send(raw=raw(Subject="Re: Budget"), threadId=message.thread)
    assert chen.found() == ["Budget"]
    ana.messages_send(inReplyTo=message.id, replyAll=True, body="Yes.")
    assert chen.found() == ["Re: Budget", "Budget"]


def test_m19_an_unknown_address_bounces_and_only_the_sender_keeps_bcc(world):
    ana, ben, chen = callers(world)
    sent = ana.gmail_messages_send(raw=raw(To=f"{BEN}, {DANA}, nobody@acme.test", Bcc=CHEN))
    [bounce] = ana.messages_list(q="in:inbox")["messages"]
    assert ("mailer-daemon@" in bounce["from"], bounce["threadId"]) == (True, sent["threadId"])
    assert "nobody@acme.test" in bounce["snippet"]
    assert headers_in(ana.gmail_messages_get(id=sent["id"]))["bcc"] == CHEN
    for reader in (ben, chen):
        assert CHEN not in decoded(reader.gmail_messages_get(id=reader.newest()["id"], format="raw")["raw"])


def test_m20_writes_take_label_ids_and_system_names_are_reserved(world):
    message = plant(world)
    ana, _, _ = callers(world)
    label = ana.gmail_labels_create(name="Clients")
    assert re.fullmatch(r"Label_\d+", label["id"])
    assert ana.fails("gmail_messages_modify", id=message.id, addLabelIds=["Clients"]) == BAD
    assert label["id"] in ana.gmail_messages_modify(id=message.id, addLabelIds=[label["id"]])["labelIds"]
    assert ana.fails("gmail_labels_create", name="inbox") == ana.fails("gmail_labels_delete", id="INBOX") == BAD
    assert ana.fails("gmail_labels_create", name="clients")[0] == 409
    ana.gmail_labels_delete(id=label["id"])
    assert ana.newest()["labels"] == ["INBOX", "UNREAD"]


def test_m21_archiving_marking_and_what_cannot_be_set(world):
    message = plant(world, labels=["INBOX", "UNREAD", "STARRED"])
    ana, _, _ = callers(world)
    ana.gmail_messages_batch_modify(ids=[message.id], removeLabelIds=["INBOX", "UNREAD"])
    assert (ana.found("in:inbox"), ana.found("is:unread"), ana.found("in:archive")) == ([], [], ["Budget"])
    draft = ana.gmail_drafts_create(message={"raw": raw()})["message"]
    wrong = [(message.id, "SENT"), (message.id, "DRAFT"), (draft["id"], "STARRED")]
    assert {ana.fails("gmail_messages_modify", id=each, addLabelIds=[label]) for each, label in wrong} == {BAD}
    assert ana.fails("gmail_messages_batch_modify", ids=[message.id] * 1_001, addLabelIds=["STARRED"])[0] == 400


def test_m22_labels_belong_to_messages_and_later_replies_inherit_none(world):
    message = plant(world)
    ana, ben, _ = callers(world)
    ana.gmail_threads_modify(id=message.thread, addLabelIds=["STARRED"])
    ben.messages_send(inReplyTo=ben.newest()["id"], body="And also.")
    thread = ana.gmail_threads_get(id=message.thread)
    assert ["STARRED" in each["labelIds"] for each in thread["messages"]] == [True, False]
    assert [each["id"] for each in ana.gmail_threads_list(labelIds=["STARRED"])["threads"]] == [message.thread]


def test_m23_trash_leaves_the_inbox_for_good_and_delete_needs_full_access(world):
    message = plant(world)
    ana, _, _ = callers(world)
    assert ana.gmail_messages_trash(id=message.id)["labelIds"] == ["TRASH", "UNREAD"]
    assert ana.gmail_messages_untrash(id=message.id)["labelIds"] == ["UNREAD"]
    ana.gmail_messages_delete(id=message.id)
    assert ana.found("in:anywhere") == []
    world.set_scopes(ANA, ["gmail.modify"])
    assert callers(world)[0].fails("gmail_messages_delete", id=message.id) == (403, "insufficientPermissions")


def test_m24_a_draft_has_its_own_id_and_only_the_tool_merges(world):
    ana, _, _ = callers(world)
    draft = ana.gmail_drafts_create(message={"raw": raw(Cc=CHEN)})
    assert ana.fails("gmail_drafts_get", id=draft["message"]["id"])[0] == 404
    merged = ana.drafts_update(draftId=draft["id"], subject="Later")
    assert (merged["draftId"], merged["cc"], ana.messages_get(id=merged["id"])["body"]) == (draft["id"], CHEN, "Hello.")
    replaced = ana.gmail_drafts_update(id=draft["id"], message={"raw": raw()})
    assert (replaced["id"], "cc" in ana.messages_get(id=replaced["message"]["id"])) == (draft["id"], False)
    assert ana.found("in:drafts") == ["Hello"]


def test_m25_malformed_and_unknown_ids_and_no_labels(world):
    message = plant(world, labels=[])
    ana, _, _ = callers(world)
    assert ana.fails("gmail_messages_get", id="msg-1") == BAD
    assert ana.fails("gmail_messages_get", id="0" * 16) == (404, "notFound")
    assert "labelIds" not in ana.gmail_messages_get(id=message.id)
