"""Holds the words of descriptions, of the notes on things, and of the mail that explains a nickname."""

from collections.abc import Mapping
from typing import NamedTuple

from toolgym.envs.office.skills.reference.description import AMOUNT, AUTHOR, KIND, ROOM, SECOND, THIRD
from toolgym.envs.office.skills.words import Words


class Lexicon(NamedTuple):
    noun: str
    kind: str
    amount: str
    verbs: Mapping[str, Words]  # what a clause says of each facet
    hops: Mapping[str, Words]  # each facet's value in the thing that was found before
    asides: Mapping[str, Words]  # for a note: they mention a value, and say nothing about the thing's own facets
    remarks: tuple[Words, Words]  # for a note: each has a word of its own that every request has too


MEETINGS = Lexicon(
    "meeting",
    "a {}",
    "{} minutes",
    verbs={
        AUTHOR: Words(train="is [hosted|organized] by {}", test="has {} as its [host|organizer]"),
        SECOND: Words(train="[was|has been] declined by {}", test="got a [no|refusal] from {}"),
        THIRD: Words(train="has a [maybe|tentative answer] from {}", test="was tentatively accepted by {}"),
        KIND: Words(train="is {}", test="is listed as {}"),
        ROOM: Words(train="is [held |]in {}", test="takes place in {}"),
        AMOUNT: Words(train="[lasts|takes] {}", test="[runs|is booked] for {}"),
    },
    hops={
        AUTHOR: Words(train="the host of {}", test="the person organizing {}"),
        SECOND: Words(train="whoever declined {}", test="the guest who turned down {}"),
        THIRD: Words(train="whoever said maybe to {}", test="the guest who is tentative for {}"),
        KIND: Words(train="the same kind (review, demo or whatever) as {}", test="the same type of session as {}"),
        ROOM: Words(train="the same room as {}", test="the room used for {}"),
        AMOUNT: Words(train="exactly as long as {}", test="the same length of time as {}"),
    },
    asides={
        AUTHOR: Words(train="[Questions go to|Slides by] {}.", test="{} [knows the background|wrote the brief]."),
        KIND: Words(train="Last month's {} ran late.", test="Notes from an old {} are on the wiki."),
        ROOM: Words(train="Spare chairs are kept in {}.", test="Borrow markers from {}."),
    },
    remarks=(
        Words(train="Feel free to share this invitation.", test="No need to print this invitation."),
        Words(train="Keep your calendar up to date.", test="Also on the wiki's calendar."),
    ),
)
ORDERS = Lexicon(
    "order",
    "{}",
    "${}",
    verbs={
        AUTHOR: Words(test="[was sent by|came from] {}"),
        SECOND: Words(test="[was copied to {}|has {} in cc]"),
        THIRD: Words(test="was [approved|signed off] by {}"),
        KIND: Words(test="[is|asks] for {}"),
        ROOM: Words(test="[is to be delivered|will be delivered] to {}"),
        AMOUNT: Words(test="[comes to|totals] {}"),
    },
    hops={
        AUTHOR: Words(test="the sender of {}"),
        SECOND: Words(test="the person copied on {}"),
        THIRD: Words(test="the approver of {}"),
        KIND: Words(test="the same sort of goods as {}"),
        ROOM: Words(test="the same room as {}"),
        AMOUNT: Words(test="the same sum as {}"),
    },
    asides={
        AUTHOR: Words(test="{} [recommended the shop|found the discount code]."),
        KIND: Words(test="Last year's {} came late."),
        ROOM: Words(test="Empty boxes can be left in {}."),
    },
    remarks=(Words(test="Looking forward to it."), Words(test="No paper mail needed.")),
)

# A value that passes each test, and one that fails it.
SOMEONE = {
    "is": ("{}", "someone other than {}"),
    "department": ("someone on the {} team", "someone outside the {} team"),
    "location": ("someone based in {}", "someone not based in {}"),
    "manager": ("a direct report of {}", "someone not reporting directly to {}"),
    "nickname": ('one of "{}"', ""),
}
SOMETHING = {
    "is": ("{}", "anything but {}"),
    "over": ("more than {}", "at most {}"),
}
SOMEWHERE = {
    "is": ("{}", "a room other than {}"),
    "capacity": ("a room with exactly {} seats", "a room of any size but {} seats"),
    "building": ("a room of the {} office", "a room outside the {} office"),
}

THE_ONE = Words(train="[Find|Look up|Look for] the {}.", test="[There is|You will see] just one {}.")
COUNT = Words(
    train="[List|Pick out] every {}. Of those, [take|keep] the {}.",
    test="[Consider|Note down] each {}. Among them, [go to|single out] the {}.",
)
FORWARDS = Words(train="{}, counting from the earliest", test="{} in order of time, earliest first")
BACKWARDS = Words(train="{}, counting back from the latest", test="{} in order of time, latest first")
SEE_MAIL = Words(
    train="Any name in quotes is [my own|mine] for some people: my sent mail says who they are [now|these days].",
    test="For who [currently|now] belongs to a group in quotation marks, go by what I have [written|said] in emails.",
)

REACH = Words(
    train="The invitations [run|go on] until {}, so look that far ahead.",
    test="Take in [everything|all my diary] from today up to and including {}.",
)

RESPOND = Words(
    train="[Please|I need you to|I'd like you to|Go ahead and|Time to] {act} "
    "[the invitation in my calendar|the invitation on my calendar|my calendar invitation|the calendar invitation] "
    "[to|for] {it}[.|. Thanks!|. Thank you.|. That's all.|. Nothing else needs an answer.]",
    test="[My calendar has|My calendar holds|On my calendar there's|In my calendar sits] an invitation [to|for] {it}. "
    "[Kindly|Do|Just|Be so good as to] {act} [it|that one][ for me| on my behalf|].",
)
ACTS = {"accepted": "[accept|say yes to]", "tentative": "[tentatively accept|say maybe to]"}
FORWARD = Words(
    test="[In my mail you'll find|My mail has|Somewhere in my mail is|Dig through my mail for] {it}. "
    "[Please forward|Now forward|Just forward|Kindly forward] [it|that one] to {reader}[.|, thanks.|. No note needed.]"
)

# For a request that lists the things.
THESE_ARE = Words(
    train="[These are my|Here are my|I have these] {topic} {noun}s",
    test="[There are a few|I can see several] {topic} {noun}s[, namely|]",
)
LISTED = Words(train="The one with [the |]id {id} {fact}.", test="One {fact} ([its id is|id:] {id}).")
FORWARD_LISTED = Words(
    test="[I want|I'd like] {reader} to [have|see] the mail with {it}. "
    "[Please forward|Just forward|Kindly forward] [it|that one][.|, thanks.|. No note needed.]"
)

NICKNAMES = Words(
    train=("usual crowd", "old guard", "early birds", "lunch club", "brain trust", "night owls", "inner circle"),
    test=("regulars", "old hands", "book club", "kitchen cabinet", "coffee gang", "pit crew", "think tank"),
)
# For descriptions with more steps than that.
MORE_NICKNAMES = Words(
    train=("quiz squad", "cyclists", "front row", "back bench", "chess set", "tea party", "joggers", "gardeners",
           "film buffs", "dawn patrol"),
    test=("choir", "hill walkers", "card sharks", "trailblazers", "skaters", "jam band", "bakers", "stargazers",
          "rowers", "puzzlers"),
)  # fmt: skip
SUBJECTS = Words(
    train="[Shorthand|Who is who|A small thing|For reference|Names]",
    test="[So you know|Jargon|In case it's unclear|People|An aside]",
)
MEANS = Words(
    train='[By|When I say] "{name}" I mean {people}.', test='"{name}" is [just |]my [label|shorthand] for {people}.'
)
JOINS = Words(
    train='From now on, [count|include] {people} in "{name}" [too|as well].',
    test='I have [added|admitted] {people} to "{name}".',
)
LEAVES = Words(
    train='{people} is no longer [one|part] of "{name}".',
    test='I have [dropped|removed] {people} from "{name}".',
)
