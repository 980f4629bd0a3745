"""Holds the words of the chain's requests and notes."""

from collections.abc import Sequence
from typing import NamedTuple

from toolgym.envs.office.skills.chain.notes import Way
from toolgym.envs.office.skills.words import Words


class Setting(NamedTuple):
    things: Sequence[str]  # what the number at the end is called
    mails: Sequence[str]  # each follows a made-up name in a title
    meetings: Sequence[str]


HANDOVER = Setting(
    ("PO number", "ticket number", "contract number", "case number", "account number"),
    ("handover", "update", "order", "follow-up", "paperwork"),
    ("review", "sync", "check-in", "planning", "walkthrough"),
)
APPROVAL = Setting(
    ("approval code", "release code", "clearance code", "authorization code"),
    ("approval", "sign-off", "clearance", "waiver"),
    ("board", "panel", "audit", "hearing"),
)

# Requests

_TRAIN_MAIL = '[{name}\'s [mail|email|message] "{title}"|the [mail|email|message] "{title}" from {name}]'
_TEST_MAIL = (
    '[the "{title}" [mail|email|note] that {name} [sent|wrote] me|what {name} sent me under the subject "{title}"]'
)
LOOK_UP = Words(
    train=[
        "[Open|Read|Fetch|Please open] [{name}'s|the one from {name}], and [find|get me|look up|tell me] the {thing}.",
        "[What|Which] {thing} is [given |]in [{name}'s|the one from {name}]? [Open it to see.|You'll have to read it.]",
    ],
    test=[
        "There's one {thing} in what {name} [sent|wrote]. [Pull that thread up|Bring up its text] and [dig it "
        "out|read it back to me].",
        "[I can't remember|I've forgotten] the {thing} that {name} [gave|sent] me, so [pull up|check] that thread.",
    ],
)
# Code reads an answer only from a plain reply, and a small model is wordy unless it is told not to be.
NUMBER_ALONE = Words(
    "[Reply|Answer] with [just the number|the number alone], and no other words.",
    "Your [reply|answer] should be [only the digits|the digits and nothing else].",
)
TRACE = Words(
    train=[
        f"[Find|Get me|Track down|Work out] the [current|valid] {{thing}}. [Start|Begin] [at|with] {_TRAIN_MAIL} and "
        "[follow the trail to its end|go wherever each note sends you].",
        f"[What's|What is] the {{thing}} [now|these days]? [It keeps changing hands|It's been passed around], so "
        f"[open|read] {_TRAIN_MAIL} and follow the trail from there.",
    ],
    test=[
        f"[I need|I'm after] the {{thing}} that still [counts|applies]. The trail begins in {_TEST_MAIL}, and "
        "[each stop points to the next|one note leads to another]. What number is at the end?",
        f"[Everyone refers me to someone else|I keep being sent on] about the {{thing}}. Pick up the trail in "
        f"{_TEST_MAIL}, [stay on it|keep going] until you reach the live one, and [report it|let me have it].",
    ],
)
LOOK_UP_AND_SEND = Words(
    test=[
        f"{{address}} is waiting for the {{thing}} in {_TEST_MAIL}. [Mail it to them|Email it over|Send it to them].",
        f"[Could|Would] you [mail|email] {{address}} the {{thing}}? You'll [see|find] it in {_TEST_MAIL}.",
    ]
)
QUOTED_MAIL = Words(
    '[Four|Several] [threads|emails] [in my inbox |]are called "{title}"',
    '[These mails all have|I have several mails with] the subject "{title}"',
)
TRACE_AND_SEND = Words(
    test=[
        f"{{address}} is waiting for the {{thing}} that still [counts|applies]. The trail begins in {_TEST_MAIL}. "
        "[Walk it to the end|See where it ends], then [mail|email] them that code.",
        f"[Could|Would] you [mail|email] {{address}} the live {{thing}}? It has gone from desk to desk: pick up the "
        f"trail in {_TEST_MAIL}, and [stay on it|keep going] until you have it.",
    ]
)
ERRANDS = Words(
    "[If|Where] a note on the way tells you to mail someone or book a room, [do it|go ahead], but "
    "[send and book nothing else|change nothing else].",
    "[You have my OK for|Please carry out] any mail or room booking that this trail calls for. "
    "[Beyond that, leave things alone|Skip any extras, such as thank-you notes].",
)

# Notes

VOID = Words(
    "The {thing} [I had|on my file|I was given], {number}, [was cancelled|is out of date|has been replaced].",
    "[Don't use|Please disregard] {thing} {number}, which [has lapsed|no longer applies|was withdrawn].",
)
CURRENT = Words(
    "The [current|valid] {thing} is {number}.",
    "[Use|Please quote] {thing} {number}, which is the [live|final] one.",
)
ASIDE = Words(
    "It was [meant to go|going] to {name}, but [that fell through|plans changed].",
    "[People may tell you|You may hear] that {name} has it, which [is wrong|isn't so].",
)
_SEE, _NEXT = (
    "[For the new one, see|To go on, open|Next, look at]",
    "[The trail continues|The trail goes on|There is more] in",
)
POINTERS = {
    Way.MAIL_FROM: Words(
        f'{_SEE} the mail "{{title}}" from {{clue}}.',
        f'{_NEXT} the "{{title}}" email [sent|written] by {{clue}}.',
    ),
    Way.MAIL_FOR_AMOUNT: Words(
        f'{_SEE} the mail "{{title}}" whose subject ends in {{clue}}.',
        f'{_NEXT} the "{{title}}" email whose subject line gives {{clue}}.',
    ),
    Way.ANSWER_FROM: Words(
        'For the new one, [send|write] a mail with the subject "{title}" to {clue}, and wait for the answer.',
        'You will have to ask: email {clue}, [using|with] "{title}" as the subject line. A reply takes a few minutes.',
    ),
    Way.MEETING_BY: Words(
        f'{_SEE} the description of the upcoming meeting "{{title}}" organized by {{clue}}.',
        f'{_NEXT} the calendar entry for the coming "{{title}}" [set up|hosted] by {{clue}}.',
    ),
    Way.MEETING_ON: Words(
        f'{_SEE} the description of the meeting "{{title}}" that is {{clue}}.',
        f'{_NEXT} the calendar entry for the "{{title}}" that falls {{clue}}.',
    ),
    Way.MEETING_IN: Words(
        f'{_SEE} the description of the upcoming meeting "{{title}}" in {{clue}}.',
        f'{_NEXT} the calendar entry for the coming "{{title}}" that uses {{clue}}.',
    ),
    Way.MEETING_IN_BOOKED_ROOM: Words(
        '{clue} Then [see|open] the description of the upcoming meeting "{title}" in that room.',
        '{clue} The trail continues in the calendar entry for the coming "{title}" that uses the room you got.',
    ),
}
CORRECTION = Words(
    "[Correction|Sorry], I sent you the wrong way, so [ignore|drop] that pointer.",
    "[Scratch|Forget] the directions above, [I mixed up two files|they were for another matter].",
)
RETRACTION = Words(
    "[Ignore|Never mind] my correction. My first mail was right [after all|all along].",
    "[On checking|Having looked again], I take back my second message, so go by the original directions.",
)
COVER = Words(
    "[PS|Also]: the next time this trail leads you to {absent}, and that time only, take {stand_in} instead.",
    "[One for later|Bear in mind]: when you are next pointed to {absent}, read it as {stand_in}, just that once.",
)

# Clues

JOB_HOLDER = Words("[the|our] {job} in {city}", "[the|our] {city} office's {job}")
COPIED = Words("[the person|the colleague] copied on this mail", "whoever is [in cc|on the cc line] here")
DECLINED = Words("[the guest|the person] who declined this meeting", "whoever [said no to|turned down] this invitation")
LAST_TO_REPLY = Words(
    "the last [person|colleague] to reply to this mail", "whoever [writes|answers] last in this thread"
)
ON_DUTY = Words(
    "the person on duty on {day}, [going by|according to] the attached rota",
    "whoever [has|works] the {day} shift (rota attached)",
)
SIGNED_UP = Words(
    'the {nth} person who sent {user} a mail with the subject "{subject}"',
    'whoever was {nth} to write in to {user} under the heading "{subject}"',
)
EARLIER_WRITER = Words(
    'the person who sent the mail "{title}" that you came through earlier on this trail',
    'whoever started the "{title}" thread that was one of your earlier stops',
)
MANAGER = Words("the manager of {person}", "the line manager of {person}")
WORKING_DAYS = Words(
    "{count} working days (Monday to Friday) {side} {origin}", "{count} days {side} {origin}, not counting weekends"
)
SAME_ROOM = Words("the same room as this meeting", "this meeting's room")
BOOKING = Words(
    "Book half an hour on {when}, with no guests, in the room {one} or {other}, and keep only the room that accepts.",
    "Reserve whichever of the rooms {one} and {other} will take 30 minutes on {when}. Have only that room on the "
    "booking, and invite nobody.",
)
APPROVED_TOTAL = Words(
    "the sum of the approved lines in the attached sheet", "the total of the attachment's approved items"
)

# What the clues rest on

REMARK = Words("[Noted|Got it|Seen], [thanks|thank you].", "[Fine by me|No objection from me|That matches my records].")
SIGNING_UP = Words("[Count me in|Put me down|Sign me up][, please|].", "[I'd like to join|I'll take part][ too|].")
SWAPS = Words(
    "Changes since the rows above were written, in the order made:",
    "The table doesn't show these later trades, oldest first:",
)
SWAP = Words("{one} and {other} [swapped|traded] days.", "{one} [exchanged|switched] shifts with {other}.")
ITEMS = "cables catering chairs courier hosting licences monitors postage printing signage training travel".split()  # noqa: SIM905
OTHER_BOOKINGS = ("Interview", "Customer call", "Focus time", "Training")
