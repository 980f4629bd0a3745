"""Gmail as an app. These are the names that another environment builds on, as docs/mail.md describes."""

from toolgym.envs.mail.app import mail_app
from toolgym.envs.mail.grading import goals
from toolgym.envs.mail.grading.mutants import stray_changes
from toolgym.envs.mail.state.letter import Attachment, Letter
from toolgym.envs.mail.state.mailbox import Message
from toolgym.envs.mail.state.world import Answer, MailWorld
from toolgym.envs.mail.tools import COMMON_TOOLS, TOOLS

__all__ = [
    "COMMON_TOOLS",
    "TOOLS",
    "Answer",
    "Attachment",
    "Letter",
    "MailWorld",
    "Message",
    "goals",
    "mail_app",
    "stray_changes",
]
