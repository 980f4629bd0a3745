"""Reads the mail as text, and works out how each list stands with none of the generator's code."""

import re
from datetime import datetime
from functools import cache

import pytest

from toolgym.core.curriculum import Draw
from toolgym.core.episode import Episode
from toolgym.envs.office.environment import office_environment
from toolgym.envs.office.generated import drawn_task
from toolgym.envs.office.skills.search import SKILL, wording
from toolgym.envs.office.tasks.wording import spellings
from toolgym.grading.trajectory import Kind
from toolgym.tasks.proof import play

OFFICE = office_environment()
GUESTS, BUDGET = "mail-the-guests-still-listed", "add-up-the-budget-that-stands"
SETTINGS = [(GUESTS, "train"), (GUESTS, "test"), (BUDGET, "test")]
OCCASION = r"(\w+) (?:launch|dinner|summit|reception|open day|project|campaign|pilot|programme)"
NAME = r"(?!(?:Add|Please|Use|Put|Take|Cross|The|Our|Give|Change|Strike)\b)\b[A-Z]\w+(?: [A-Z]\w+)?"
PATTERNS = {  # the first that fits a line says what it does
    "withdraws": r"(?:mail of|message from) \w+ (\d+) (\w+) at (\d+)(?::(\d+))?(pm)?",
    "agrees": r"^(?:Agreed|Yes, do|Fine by|I approve|This has my OK|Go ahead)",
    "renames the list": r"from now on\.|it becomes the",
    "renames": r"goes by|taken the name|^Our guest|^The supplier",
    "grants": r"decide on this too|until further notice",
    "revokes": r"Earlier decisions|settled before",
    "sets": r"(\w+@[\w.]+example)|\$(\d+)",
    "removes": r"off the list|no longer invited|after all|^Strike|cancelled",
}


class Reading:
    def __init__(self, task):
        self.task, call = task, Episode(OFFICE, task).seat().call
        query = {"maxResults": 500, "fields": ["threadId", "from", "date", "subject", "body", "attachments", "labels"]}
        pages = [call("messages_list", query)]
        while "nextPageToken" in pages[-1]:
            pages.append(call("messages_list", query | {"pageToken": pages[-1]["nextPageToken"]}))
        self.mails = [mail for page in pages for mail in page["messages"]][::-1]
        for mail in self.mails:
            files = [text_of(call, mail, name) for name in mail.get("attachments", ())]
            lines = "\n".join([mail["body"], *files]).splitlines()
            mail["lines"] = [(act, line) for line in lines if (act := act_of(line))]
            mail["from"], mail["list"] = mail["from"].split(" <")[0], re.search(OCCASION, mail["subject"])[1]
            mail["when"] = f"{datetime.fromisoformat(mail['date']):%d %B %H:%M}"
        self.owner = next((mail["from"] for mail in self.mails if mail["from"] in task.request), self.mails[0]["from"])

    def standing(self, without=None):
        """Returns the values on the list, if one mail is overlooked."""
        mails = [mail for mail in self.mails if mail is not without]
        names, deciders, heeded = {re.search(OCCASION, self.task.request)[1]}, [self.owner], []
        for mail in mails:
            if mail["list"] in names and mail["from"] in deciders:
                heeded.append(mail)
                for act, line in mail["lines"]:
                    if act == "renames the list":
                        names.update(re.findall(OCCASION, line))
                    elif act == "grants":
                        deciders += [each["from"] for each in mails if each["from"] in line]
                    elif act == "revokes":
                        deciders = [each for each in deciders if each not in line]
        withdrawals = {
            when_in(line): (mail, line) for mail in heeded for act, line in mail["lines"] if act == "withdraws"
        }

        def holds(mail, name=None):
            later, line = withdrawals.get(mail["when"], (None, ""))
            return later is None or not holds(later) or line.endswith(f" {name}.")

        entries = {}
        for mail in heeded:
            lines = mail["lines"]
            if lines and lines[0][0] == "agrees" and holds(mail):
                proposal = next(each for each in mails if each["threadId"] == mail["threadId"])
                lines = [each for each in proposal["lines"] if not lines[0][1].endswith(f" {name_in(each[1])}.")]
            for act, line in lines:
                if act == "renames":
                    old, new = re.findall(NAME, line)
                    entries[new] = entries.pop(old, None)
                elif act in ("sets", "removes") and holds(mail, name_in(line)):
                    found = re.search(PATTERNS["sets"], line)
                    entries[name_in(line)] = found and (found[1] or int(found[2]))
        return sorted(filter(None, entries.values()))

    def grade(self, values):
        if self.task.family == BUDGET:
            return play(OFFICE, self.task, lambda seat: seat.say(f"The total is ${sum(values):,}.")).grade
        text = {"subject": "For your visit", "body": re.search(r"\d{4}", self.task.request)[0]}
        mails = [text | {"to": values[start : start + 500]} for start in range(0, len(values), 500)]
        return play(OFFICE, self.task, lambda seat: [seat.call("messages_send", mail) for mail in mails]).grade


def text_of(call, mail, name, offset=0):
    text = call("attachments_get", {"messageId": mail["id"], "filename": name, "offset": offset})["text"]
    return text[:20_000] + text_of(call, mail, name, offset + 20_000) if len(text) > 20_000 else text


def act_of(line):
    return next((act for act, pattern in PATTERNS.items() if re.search(pattern, line)), None)


def name_in(line):
    return next(iter(re.findall(NAME, line)), None)


def when_in(line):
    day, month, hour, minute, is_pm = re.search(PATTERNS["withdraws"], line).groups()
    return f"{int(day):02} {month} {int(hour) % 12 + 12 if is_pm else int(hour):02}:{minute or '00'}"


@cache
def reading(family, split, level, seed=0):
    return Reading(drawn_task(Draw(seed, "search", level, family, split)))


def measured(task):
    """Returns how many messages the mailbox holds, and how many of them the answer changes without."""
    read = Reading(task)
    right = read.standing()
    return len(read.mails), sum(read.standing(without=mail) != right for mail in read.mails)


def test_the_mail_that_matters_grows():
    levels = range(1, 12, 2)
    sizes, needed = zip(*(measured(reading(*SETTINGS[level % 3], level).task) for level in levels), strict=True)
    assert list(sizes) == [SKILL.size(level) for level in levels]
    assert list(needed) == sorted(set(needed))
    assert all(count >= size / 3 for count, size in zip(needed, sizes, strict=True))


@pytest.mark.parametrize(("family", "split"), SETTINGS)
@pytest.mark.parametrize("level", [1, 2, 3, 4, 5, 6, 7, 8, 10, 12])
def test_the_words_of_the_mail_give_the_graded_answer(family, split, level):
    for seed in range(3 if level < 10 else 1):
        read = reading(family, split, level, seed)
        assert read.grade(read.standing()).passed


def test_a_list_may_outgrow_one_mail_and_one_reading_of_a_file():
    read = reading(GUESTS, "test", 18)
    assert len(read.mails) == len({mail["when"] for mail in read.mails}) == SKILL.size(18)
    assert sum(len(line) for _, line in read.mails[0]["lines"]) > 20_000
    assert len(read.standing()) > 500
    assert "500" in read.task.request
    assert read.grade(read.standing()).passed
    assert play(OFFICE, read.task, read.task.solution).grade.passed


def test_guests_fit_in_one_mail_until_the_request_says_otherwise():
    read = reading(GUESTS, "train", 15)
    assert len(read.mails) == SKILL.size(15)
    assert 200 < len(read.standing()) < 400  # a mail may have 500 recipients
    assert read.grade(read.standing()).passed


def test_a_guest_too_few_or_too_many_is_diagnosed():
    read = reading(GUESTS, "train", 7)
    right = read.standing()
    named = [email for mail in read.mails for _, line in mail["lines"] for email in re.findall(r"\w+@\S+example", line)]
    extra = next(email for email in named if email not in right)
    assert Kind.UNFINISHED in {failure.kind for failure in read.grade(right[1:]).failures}
    assert Kind.COLLATERAL_DAMAGE in {failure.kind for failure in read.grade([*right, extra]).failures}


def test_mail_that_counts_looks_like_mail_that_does_not():
    mails = [
        (read, mail) for seed in range(4) for read in [reading(GUESTS, "train", 12, seed)] for mail in read.mails[1:]
    ]
    changing = [(read, mail) for read, mail in mails if mail["lines"] and mail["lines"][0][0] in ("sets", "removes")]
    owners = [mail for read, mail in changing if mail["from"] == read.owner]
    others = [mail for read, mail in changing if mail["from"] != read.owner]
    for looks in (
        lambda mail: "labels" in mail,
        lambda mail: "attachments" in mail,
        lambda mail: "\n\n" in mail["body"],
    ):
        first, second = (sum(map(looks, group)) / len(group) for group in (owners, others))
        assert first > 0
        assert first == pytest.approx(second, abs=0.15)


def test_small_talk_fills_the_snippet():
    assert min(len(text) for template in wording.SMALL_TALK for text in spellings(template)) > 120
