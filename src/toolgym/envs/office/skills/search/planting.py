"""Writes a history into the user's mailbox."""

from contextlib import nullcontext

from toolgym.envs.mail import Attachment, Letter
from toolgym.envs.office.skills.search import levels, wording
from toolgym.envs.office.skills.search.history import Draft, History
from toolgym.envs.office.skills.search.statements import Change, NewName, Say, Statement, Verdict, Withdrawal
from toolgym.envs.office.skills.search.wording import Lexicon
from toolgym.envs.office.skills.stage import SkillStage

_SHARE_ATTACHED, _SHARE_LONG, _SHARE_ARCHIVED = 0.12, 0.5, 0.5


class Planter:
    def __init__(self, stage: SkillStage, history: History, lexicon: Lexicon) -> None:
        self._stage, self._history, self._lexicon = stage, history, lexicon
        self._occasion = stage.request([lexicon.occasion])
        self.title = f"{history.first_name} {self._occasion}"
        self._senders = {draft.time: draft.sender for draft in history.drafts}
        self._letters: dict[Draft, Letter] = {}

    def plant(self) -> None:
        first, *later = self._history.drafts
        with self._stage.fact("the first mail"):
            self._deliver(first, is_first=True)
        for draft in later:
            renames = any(isinstance(each, NewName) and each.old == first.list_name for each in draft.statements)
            with self._stage.fact("the list's new name") if renames else nullcontext():
                self._deliver(draft, is_first=False)

    def with_the_mail(self, ask: str) -> str:
        """Puts the planted mail before a request. Each mail must be the owner's, and make one addition."""
        lines = {f'"{letter.text}"': draft.statements[0] for draft, letter in self._letters.items()}
        heading = self._stage.say(wording.ALL_THE_MAIL, title=self.title, sender=self._history.owner.name)
        return self._stage.quoting(heading, lines, ask)

    def _deliver(self, draft: Draft, *, is_first: bool) -> None:
        stage = self._stage

        def is_hidden(level: int, share: float) -> bool:
            """The first mail is hidden in each way that the level has, and any other by chance."""
            return stage.level >= level and (is_first or stage.dice.fraction() < share)

        text, files = "\n".join(self._sentence(draft, each) for each in draft.statements), []
        if isinstance(draft.statements[0], Change) and is_hidden(levels.ATTACHMENTS, _SHARE_ATTACHED):
            text, files = stage.say(wording.ATTACHED), [Attachment(stage.say(wording.FILENAME), text.encode())]
        if is_hidden(levels.LONG_MAIL, _SHARE_LONG):
            text = f"{stage.say(wording.SMALL_TALK)}\n\n{text}"
        subject = stage.say(self._lexicon.subject, title=f"{draft.list_name} {self._occasion}")
        self._letters[draft] = stage.mail.deliver(
            at=draft.time,
            sender=draft.sender.email,
            to=stage.me.email,
            subject=None if draft.answers else subject,
            answers=self._letters[draft.answers] if draft.answers else None,
            text=text,
            attachments=files,
            labels=[] if is_hidden(levels.ARCHIVE, _SHARE_ARCHIVED) else ["INBOX"],
        )

    def _sentence(self, draft: Draft, statement: Statement) -> str:
        stage, lexicon = self._stage, self._lexicon
        match statement:
            case Change(verb, name, value):
                words, fields = lexicon.changes[verb], {"name": name, "value": value}
            case Withdrawal(time, but):
                whose = "my" if self._senders[time] == draft.sender else f"{self._senders[time].name}'s"
                words = wording.WITHDRAWAL
                fields = {"whose": whose, "when": stage.say_dated(time), "but": self._exception(but)}
            case Verdict(agrees, but):
                words, fields = wording.AGREEMENT if agrees else wording.REFUSAL, {"but": self._exception(but)}
            case NewName(old, new):
                words = wording.NEW_LIST_NAME if old == draft.list_name else lexicon.new_name
                fields = {"old": old, "new": new, "occasion": self._occasion}
            case Say(email, granted):
                words, fields = wording.SAY[granted], {"name": stage.names[email]}
        return stage.meaning(stage.say(words, **fields), statement)

    def _exception(self, name: str | None) -> str:
        return self._stage.say(wording.BUT, name=name) if name else ""
