"""World files, and mailboxes as mail programs export them."""

import codecs
import gzip
import json
import random

import pytest

import toolgym
from tests.support.mail import ANA, BEN, MAIL, Caller, encoded
from toolgym.authoring import ToolgymError
from toolgym.core.document import Document
from toolgym.core.episode import Episode
from toolgym.loading.files import world_document

DATE = "Date: Fri, 26 Feb 2027 10:00:00 +0100"
SHOWN_DATE = "2027-02-26T09:00+00:00"


def eml(*headers, body="Hello.", subject="Plan", sender=BEN, date=DATE):
    lines = [f"From: {sender}", f"To: {ANA}", f"Subject: {subject}", date, *headers]
    return "\n".join([*filter(None, lines), "", body, ""])


def world_with(folder, files, named=None):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    user = {"email": ANA, "files": named or list(files)}
    (folder / "world.json").write_text(json.dumps({"now": "2027-03-01 09:00", "users": [user]}))
    return world_document(folder / "world.json")


def reader(document):
    return Caller(Episode(MAIL, MAIL.load_world(document)), ANA)


def read(document):
    """Each message, oldest first. Every one must also come out through REST."""
    ana = reader(document)
    hits = ana.messages_list(q="in:anywhere")["messages"][::-1]
    for hit in hits:
        ana.gmail_messages_get(id=hit["id"])
    return [ana.messages_get(id=hit["id"]) for hit in hits]


def test_takeout_keeps_its_labels_and_threads(tmp_path):
    def message(number, labels, subject, sender=BEN):
        headers = f"X-GM-THRID: {min(number, 1)}\nX-Gmail-Labels: {labels}\n"
        date = DATE.replace("10:00", f"1{number}:00")
        content = eml(subject=subject, sender=sender, date=date)
        return f"From 17{number}@xxx Fri Feb 26 09:00:00 +0000 2027\n{headers}{content}\n"

    parts = [
        message(0, 'Archived,Opened,Category Updates,"Trips, old",=?UTF-8?Q?Caf=C3=A9/Menus?=', "Old"),
        message(1, "Inbox,Important,Starred,\n Unread", "Plan"),
        message(2, "Sent", "Plan, revised", ANA),
    ]
    old, first, reply = read(world_with(tmp_path, {"All mail.mbox": "".join(parts).replace("\n", "\r\n")}))
    assert old["labels"] == ["CATEGORY_UPDATES", "Café/Menus", "Trips, old"]
    assert (first["labels"], reply["labels"]) == (["IMPORTANT", "INBOX", "STARRED", "UNREAD"], ["SENT"])
    assert old["threadId"] != first["threadId"] == reply["threadId"]


def test_a_thunderbird_profile_keeps_its_folders_and_marks_and_drops_what_was_deleted(tmp_path):
    def message(status, subject, *headers, envelope="From - Fri Feb 26 10:00:00 2027", **parts):
        return f"{envelope}\nX-Mozilla-Status: {status}\n{eml(*headers, subject=subject, **parts)}\n"

    answer = {"sender": ANA, "date": DATE.replace("10:00", "11:00")}
    files = {
        "Mail/Inbox": message("0004", "New", "Message-ID: <1@x>") + message("0009", "Deleted", envelope="From "),
        "Mail/Inbox.msf": "// <!-- <mdb:mork:z v='1.4'/> -->",
        "Mail/Trash": "",
        "Mail/Sent": message("0001", "Re: New", "In-Reply-To: <1@x>", **answer),
    }
    new, sent = read(world_with(tmp_path, files, "Mail"))
    assert (new["labels"], sent["labels"], sent["threadId"]) == (["INBOX", "STARRED", "UNREAD"], ["SENT"], new["id"])


def test_apple_mails_export_and_its_own_files(tmp_path):
    own = eml(subject="Two", date=DATE.replace("10:00", "11:00"))
    files = {
        "Junk.mbox/mbox": f"From {BEN} Fri Feb 26 10:00:00 2027\n{eml()}",
        "Junk.mbox/table_of_contents": b"\x00\r\xbb\xa0",
        "7.emlx": f"{len(own)}       \n{own}<?xml version='1.0'?><plist/>",
    }
    for named in ("Junk.mbox", "Junk.mbox/mbox"):
        junk, kept = read(world_with(tmp_path, files, [named, "7.emlx"]))
        assert (junk["labels"], kept["labels"], kept["body"]) == (["SPAM"], ["INBOX"], "Hello.")


@pytest.mark.parametrize(
    ("saved", "meant"),
    [
        (">From here\n>>From there", "From here\n>From there"),
        ("A\n\nFrom now on\nNote: 1", "A\n\nFrom now on\nNote: 1"),
    ],
)
def test_a_line_that_begins_with_from_stays_in_its_message(tmp_path, saved, meant):
    [message] = read(world_with(tmp_path, {"a.mbox": f"From x Fri Feb 26 10:00:00 2027\n{eml(body=saved)}"}))
    assert message["body"] == meant


@pytest.mark.parametrize(
    ("declared", "codec", "text"),
    [
        ("iso-8859-1", "cp1252", "Café “au lait” €"),
        ("koi8-r", "koi8-r", "Привет"),
        ("iso-2022-jp", "iso-2022-jp", "会議"),
        ("gb2312", "gbk", "会議"),
        ("ks_c_5601-1987", "cp949", "회의"),
        ("us-ascii", "utf-8", "Café"),
        ("utf-8", "cp1252", "Café"),
        ("unknown-8bit", "utf-8", "Café"),
        ("base64", "utf-8", "Café"),
    ],
)
def test_charsets_as_they_are_declared_and_as_they_are_used(tmp_path, declared, codec, text):
    word = f"=?{declared}?B?{encoded(text.encode(codec)).replace('-', '+').replace('_', '/')}?="
    content = eml(f'Content-Type: text/plain; charset="{declared}"', body=text, subject=word, sender=f"{word} <{BEN}>")
    [message] = read(world_with(tmp_path, {"a.eml": content.encode(codec)}))
    assert (message["body"], message["subject"], message["from"]) == (text, text, f"{text} <{BEN}>")


def test_bare_and_folded_headers_flowed_text_and_attachments(tmp_path):
    body = (
        "--b\nContent-Type: text/plain; format=flowed\nContent-Transfer-Encoding: quoted-printable\n\n"
        "One=20\nli=\nne.\n--b\nContent-Type: application/pdf\nContent-Transfer-Encoding: base64\n"
        f"Content-Disposition: attachment; filename*=utf-8''%C3%A9.pdf\n\nJVBERg\n--b\nContent-Type: message/rfc822\n\n"
        f"{eml(body='Inner')}--b--"
    )
    headers = ["Content-Type: multipart/mixed; boundary=b", "Cc: undisclosed-recipients:;"]
    subject, sender = "Olá\n =?utf-8?q?d=C3?=\n =?utf-8?q?=A9?= fin", f"=?utf-8?q?Okafor=2C_B?= <{BEN.upper()}>"
    document = world_with(tmp_path, {"a.eml": eml(*headers, body=body, subject=subject, sender=sender)})
    [message] = read(document)
    assert (message["subject"], message["from"], "cc" in message) == ("Olá dé fin", f'"Okafor, B" <{BEN}>', False)
    assert (message["body"], message["attachments"]) == ("One line.", ["é.pdf", "noname"])
    assert "Inner" in reader(document).attachments_get(messageId=message["id"], filename="noname")["text"]


def test_html_alone_is_read_as_text(tmp_path):
    html = (
        "<head><title>T</title></head><p>One<br>two&nbsp;<!-- <p>no --></p><blockquote>Old</blockquote><td>a</td><td>b"
    )
    [message] = read(world_with(tmp_path, {"a.eml": eml("Content-Type: text/html", body=html)}))
    assert message["body"] == "One\ntwo\n> Old\na b"


@pytest.mark.parametrize(
    "date",
    [
        "Date: 26 Feb 27 09:00 GMT",
        "Date: Fri, 26 Feb 2027 04:00:00 EST (Eastern)",
        "Date: 2027-02-26T10:00:00+01:00",
        "Date: Fri, 31 Feb 2027 25:00:00\nReceived: by x; Fri, 26 Feb 2027 09:00:00 +0000",
        "Date: Thu, 1 Jan 1970 00:00:00 +0000",
        "Date: vendredi",
        "",
    ],
)
def test_a_broken_date_falls_back_on_the_other_dates(tmp_path, date):
    envelope = "Fri Feb 26 09:00:00 2027" if "27" not in date else "Mon Feb 1 00:00:00 2027"
    [message] = read(world_with(tmp_path, {"a.mbox": f"From x {envelope}\n{eml(date=date)}"}))
    assert message["date"] == SHOWN_DATE


def test_no_date_and_a_late_date_are_announced(tmp_path, caplog):
    files = {"a.eml": eml(date=""), "b.eml": eml(subject="Late", date=DATE.replace("2027", "2038"))}
    assert [message["subject"] for message in read(world_with(tmp_path, files))] == ["Plan"]
    assert ("a.eml: 1 of its messages have no date" in caplog.text, "dated after `now`" in caplog.text) == (True, True)


@pytest.mark.parametrize("save", [codecs.BOM_UTF8.__add__, b"\n\n".__add__, lambda text: text.replace(b"\n", b"\r")])
def test_a_file_as_an_editor_saves_it(tmp_path, save):
    [message] = read(world_with(tmp_path, {"a.eml": save(eml(body="Café").encode())}))
    assert (message["subject"], message["body"], message["date"]) == ("Plan", "Café", SHOWN_DATE)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PK\x03\x04", "is a zip archive"),
        (gzip.compress(b"From "), "is a gzip archive"),
        (b"!BDN", "is an Outlook data file"),
        (b"\xd0\xcf\x11\xe0", "is an Outlook message"),
        (b"", "is empty"),
        ("To: " + "a@b.test," * 20_000, "more than 128 KB"),
        ("Dear Ana,\nhello", "does not begin with headers"),
        ("now: 2027", "has no From, To, Subject or Date"),
        (eml().encode("utf-16"), "UTF-16"),
        ("Content-Type: multipart/mixed; boundary=b\n\n--b\n" * 101, "more than 100 multipart"),
        ("Content-Type: message/rfc822\n\n" * 2_000, "nest deeper"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(tmp_path, content, cause):
    with pytest.raises(ToolgymError, match=rf"files\[0\]: a.eml.*{cause}"):
        read(world_with(tmp_path, {"a.eml": content}))


def test_damaged_mime_is_taken_or_refused_and_never_crashes(tmp_path):
    parts = "--b\nContent-Type: text/html; charset=utf-8\n\n<p>é\n--b\nContent-Type: message/rfc822; name*=x''%e9\n\n"
    headers = ["Content-Type: multipart/mixed; boundary=b", "References: <a@b>", "Cc: =?utf-8?b?w6k=?= <c@d.test>"]
    whole, dice = eml(*headers, body=f"{parts}{eml()}--b--").encode(), random.Random(0)
    scraps = [
        b"\xff",
        b"\xc3",
        b"\0",
        b"\n",
        b"\r",
        b" ",
        b'"',
        b"=?",
        b"*",
        b";",
        b":",
        b"<",
        b"(",
        b"\\",
        b"",
        b"\x1f",
    ]
    ana, taken = reader(world_with(tmp_path, {})), 0
    for _ in range(150):
        content = bytearray(whole)
        for _ in range(3):
            place = dice.randrange(len(content))
            content[place : place + dice.randrange(3)] = dice.choice(scraps)
        tool = dice.choice(["gmail_messages_send", "gmail_messages_import"])
        if "id" in (message := ana.attempt(tool, raw=encoded(content))):
            taken += 1
            ana.gmail_messages_get(id=message["id"])
            ana.messages_get(id=message["id"])
            for key in ("forward", "inReplyTo"):
                if "id" in (made := ana.attempt("drafts_create", **{key: message["id"]})):
                    ana.gmail_messages_get(id=made["id"])
    assert (taken > 75, ana.episode.crash) == (True, None)


def test_a_world_goes_to_a_server_with_its_files_and_never_by_their_paths(tmp_path):
    document = world_with(tmp_path, {"Sent.mbox": f"From x Fri Feb 26 10:00:00 2027\n{eml(body='é')}".encode("cp1252")})
    assert read(Document(MAIL.worlds.bundle(document), "world")) == read(document) != []
    with pytest.raises(ToolgymError, match="cannot name a file"):
        read(Document(document.data, "world"))


LISTED = {"from": BEN, "to": ANA, "subject": "Plan", "date": "2027-02-26 9:00"}


def test_listed_messages_with_replies_drafts_and_scripts():
    replies = [{"from": ANA, "date": "2027-02-27", "body": "Yes."}, {"from": ANA, "date": "2027-02-28", "draft": True}]
    world = {
        "now": "2027-03-01 09:00",
        "users": {"email": ANA, "timeZone": "Asia/Tokyo", "scopes": "https://www.googleapis.com/auth/gmail.modify"},
        "correspondents": {"email": BEN, "answers": {"about": "plan", "after": "2 hours", "body": "Good."}},
        "messages": LISTED | {"labels": "Plans", "attachments": {"filename": "a.txt"}, "replies": replies},
    }
    with toolgym.make("mail") as env:
        env.reset(world=world)
        hits = env.call("messages_list", {}).observation.tool_result["messages"]
        assert [hit["labels"] for hit in hits] == [["DRAFT"], ["SENT"], ["Plans"]]
        assert (len({hit["threadId"] for hit in hits}), hits[2]["date"]) == (1, "2027-02-26T09:00+09:00")
        env.call("drafts_send", {"draftId": hits[0]["draftId"]})
        assert env.call("messages_wait", {"minutes": 999}).observation.tool_result["now"] == "2027-03-01T11:00+09:00"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"users": [{"email": ANA}, {"email": ANA.upper()}]}, "already taken"),
        ({"users": [{"email": ANA, "timeZone": "../x"}]}, "expected a time zone"),
        ({"users": [{"email": ANA, "scopes": "read"}]}, "expected one of"),
        ({"users": [{"email": ANA, "files": "absent.mbox"}]}, "cannot read absent.mbox"),
        ({"messages": [LISTED | {"date": "26/02/2027"}]}, "expected a time such as"),
        ({"messages": [LISTED | {"to": "x@y.test"}]}, "from none of the users, and to none"),
        ({"correspondents": [{"email": BEN, "answers": [{"body": "a", "after": 5}]}]}, "delay with its unit"),
    ],
)
def test_a_mistake_in_a_world_is_named(change, cause):
    with pytest.raises(ToolgymError, match=cause):
        MAIL.load_world(world_document({"now": "2027-03-01", "users": [{"email": ANA}]} | change))
