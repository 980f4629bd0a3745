"""Holds the words of the requests, and of the mail about a list."""

from collections.abc import Mapping
from typing import NamedTuple

from toolgym.envs.office.skills.words import Words


class Lexicon(NamedTuple):
    occasion: str  # which follows the list's name, as in "the Velmora launch"
    subject: Words
    changes: Mapping[str, Words]
    new_name: Words  # of an entry


GUESTS = Lexicon(
    "[launch|dinner|summit|reception|open day]",
    Words(train="{title}[ guests|: guest list|: who is coming|]", test="[Invitees for|People for|About] the {title}"),
    {
        "add": Words(
            train="[Add|Please add] {name} ({value}) to the list.",
            test="{name} [is to be invited|gets an invitation], at {value}.",
        ),
        "revise": Words(
            train="[Use|Put down] {value} for {name}, instead of the old address.",
            test="The address listed for {name} [changes|is to change] to {value}.",
        ),
        "remove": Words(
            train="[Take|Please take|Cross] {name} off the list.",
            test="{name} is [no longer invited|not to be invited after all].",
        ),
    },
    Words(
        train="{old} [now goes by|has taken the name] {new}.", test="Our guest {old} is [called|known as] {new} now."
    ),
)
BUDGET = Lexicon(
    "[project|campaign|pilot|programme]",
    Words(test="[Budget for|Spending on|Costs of] the {title}"),
    {
        "add": Words(test="[Put {name} in the budget at|Give {name} a budget line of] ${value}."),
        "revise": Words(test="[Change the line for {name} to|The line for {name} becomes] ${value}."),
        "remove": Words(test="[Strike {name} from the budget|The line for {name} is cancelled]."),
    },
    Words(test="The supplier {old} [now trades as|has changed its name to] {new}."),
)

WITHDRAWAL = Words(
    train="[Treat|Please treat] {whose} mail of {when} as never sent{but}.",
    test="[Act|Carry on] as if {whose} message from {when} had not been written{but}.",
)
AGREEMENT = Words(train="[Agreed|Yes, do that|Fine by me]{but}.", test="[I approve this|This has my OK|Go ahead]{but}.")
BUT = Words(train=", except for [the part about|what it says of] {name}", test=", apart from the bit [on|about] {name}")
REFUSAL = Words(train="No, [don't do that|I don't agree].", test="I [am turning this down|have to refuse this].")
NEW_LIST_NAME = Words(
    train="The {old} {occasion} is [called|known as] the {new} {occasion} from now on.",
    test="[We have renamed|I am renaming] the {old} {occasion}: it becomes the {new} {occasion}.",
)
SAY = {
    True: Words(
        train="Until I say otherwise, {name} [may|can] decide on this too.",
        test="I [authorize|am authorizing] {name} to make changes here, until further notice.",
    ),
    False: Words(
        train="From now on {name} no longer [decides|has a say] on this. Earlier decisions stand.",
        test="As of this message, {name} [is not authorized|has no authority] here. What was settled before remains.",
    ),
}
ATTACHED = Words(
    train="See the [attached file|attachment].", test="[Details|The particulars] are in the file enclosed."
)
FILENAME = Words(train="[list|changes|update].txt", test="[notes|details|names].txt")
# Every spelling is longer than a snippet.
SMALL_TALK = Words(
    train="[Sorry to be slow, it has been one of those weeks|I hope that your week is going better than mine]. "
    "[The train was late again this morning|The printer has given up once more]. "
    "[I finally had a quiet moment to go through my notes|I have just come out of a very long meeting] on all this.",
    test="[Writing this between two calls, so forgive the lack of polish|"
    "Greetings from the noisy end of the open-plan office]. "
    "[There was plenty to catch up on this morning|My desk is buried under a pile of paper today], "
    "[but here is the next thing|so I will get to the point].",
)

MAIL_GUESTS = Words(
    train="[Email|Mail|Write to|Send a note to] [everyone|all the people|each person] on the {title} guest list "
    "[to say|and tell them] that the [door|entry|gate] code is {code}. "
    "[The list is in my mail|You'll find the list in my mail|My mail has the list].",
    test="[The guests of|Those invited to|The invitees for] the {title} [need|should get|are waiting for] an email "
    "with the [booking number|wifi password|check-in number], {code}. "
    "[Work out from my messages who they are|Go by my messages for who they are], and [send it|get it to them].",
)
# For a request that quotes the mail.
ALL_THE_MAIL = Words(
    train="[I have|I've had|I got] two messages about the {title}",
    test="[This is all|Here is everything] that {sender} has [written|mailed me] on the {title}",
)
MAIL_QUOTED_GUESTS = Words(
    train="[Email|Mail|Write to|Send a note to] [everyone|all the people|each person] on that guest list "
    "[to say|and tell them] that the [door|entry|gate] code is {code}.",
    test="[The guests|Those invited|The invitees] [need|should get|are waiting for] an email with the "
    "[booking number|wifi password|check-in number], {code}. [Send it|Get it] to [them all|all of them].",
)
ADD_UP_QUOTED = Words(
    test="[What does its budget come to|What is its total budget|How much is budgeted for it in all]"
    "[ now| as of today| at this point]? [One figure in dollars will do|I only want the sum in dollars]."
)
# The longest lists have nearly as many guests as an episode may send mails.
IN_BATCHES = Words(
    train="The list is long, so [write|send it] to hundreds at a time, but to no more than {} in one mail.",
    test="Use [a few big mailings|only a few emails], with up to {} recipients each.",
)
ADD_UP = Words(
    test="[Going by my messages|From what is in my mailbox|According to my emails], "
    "[what does the budget for the {title} come to|what is the total budget of the {title}|"
    "how much is budgeted in all for the {title}][ now| as of today| at this point]? "
    "[One figure in dollars will do|I only want the sum in dollars]."
)
MAY_HAVE_CHANGED = Words(
    train="It [has changed along the way|was built up bit by bit], so go by how it stands now.",
    test="[Later messages amend earlier ones|There have been amendments], and the current state is what counts.",
)
WHO_DECIDES = Words(
    train="Only {owner} [has a say|decides] on the names and addresses, and anyone to whom {first} has given a say, "
    "while it lasts. What others write counts only if one of them has agreed to it.",
    test="Every change [requires|needs] the word of {owner}, or of a person authorized by {first} at the time. "
    "Ignore anybody else's, unless such a person approved it.",
)
