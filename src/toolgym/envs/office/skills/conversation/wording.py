"""Lists the sentences of a conversation, for the train split and for the test split."""

from toolgym.envs.office.skills.words import Words

_SHARED = {
    # References
    "name": Words("the {name}", "the {name}"),
    "number": Words(
        "the {nth} {sort} [I asked you for|that I asked for] in this chat",
        "the {nth} {sort} [I requested|that I requested] in our conversation",
    ),
    "counting_all": Words("{it} (cancelled ones count too)", "{it} (including any since called off)"),
    "next": Words(
        "the first new {thing} I asked for after I asked for {anchor}",
        "the next new {thing} I requested after requesting {anchor}",
    ),
    "previous": Words(
        "the [last|most recent] new {thing} I asked for before I asked for {anchor}",
        "the last new {thing} I requested before requesting {anchor}",
    ),
    "pointing": Words("[Find|Go back to|Now for] {it}.", "[Think back to|This is about|I'm thinking of] {it}."),
    "ask": Words(
        "How many new {thing}s have I asked for since I asked for {it}? Count any that were cancelled, but not that "
        "one. [Just the number|Only the number, please].",
        "[Tell me|Remind me] how many further {thing}s I have requested after requesting {it}, including any since "
        "called off. Answer with a number alone.",
    ),
    # Rules
    "by_occasion": Words(
        "the rule I gave you in the message that asked for the {name}",
        "the rule that came with my request for the {name}",
    ),
    "narrow": Words(
        "[Starting now|From here on], {rule} [doesn't apply to|no longer covers] {scope}.",
        "With immediate effect, {scope} are [exempt from|an exception to] {rule}.",
    ),
    "rescope": Words(
        "[Starting now|From here on], {rule} applies to all {scope}, in place of its old condition.",
        "With immediate effect, {rule} loses the condition it had, and covers all {scope} instead.",
    ),
    "pause": Words(
        "[Starting now|From here on], [pause|stop following] {rule}, until I say otherwise.",
        "With immediate effect, {rule} is [on hold|suspended] until further notice.",
    ),
    "skip": Words(
        "[Skip|Ignore] {rule} for the next {count} new {thing}s of any kind, counting any in this message. "
        "Then follow it again.",
        "For {count} new {thing}s in a row, of whatever sort and including any that I request here, {rule} is "
        "[on hold|suspended]. After those it's back.",
    ),
    "resume": Words(
        "[Starting now|From here on], follow {rule} again, as it stood when I paused it.",
        "With immediate effect, {rule} is back [on|in force], just as it was before the break.",
    ),
    "drop": Words(
        "[Starting now|From here on], [forget|drop] {rule}.",
        "With immediate effect, {rule} is [scrapped|gone for good].",
    ),
    "take_back": Words(
        "[Starting now|From here on], ignore the last change I made to {rule}.",
        "With immediate effect, {rule} goes back to how it was before I last altered it.",
    ),
}

DIARY = _SHARED | {
    "latest": Words("that meeting", "that one"),
    "first_value": Words(
        "the meeting that you [first|originally] booked for {value}",
        "the meeting whose original start was {value}",
    ),
    "next_revised": Words(
        "the first meeting I had you move after I asked for {anchor}",
        "the meeting that was the first to be rescheduled once I had requested {anchor}",
    ),
    "open": Words(
        "[[Book|Please book|Schedule|Please schedule|Add] {a_name}{people}{value}{span}|"
        "[I have|I'm holding] {a_name}{people}{value}{span}. [Book it|Please book it|Put it in my calendar]|"
        "[New meeting|To book|One for the calendar]: {a_name}{value}{people}{span}].",
        "[[Set up|Arrange|Organise|Line up] {a_name}{value}{people}{span}[|, please]|"
        "[I need|I'd like|I want] {a_name}{people}{value}{span}].",
    ),
    "people": Words(" with {people}", " with {people}"),
    "value": Words(" on {value}", " [on|for] {value}"),
    "span": Words("[ for|, for] {span} [minutes|min]", ", [lasting|running] {span} minutes"),
    "borrowed_people": Words(
        "Invite everyone who was on the first invitation for {it}.",
        "Its guests are all those originally invited to {it}.",
    ),
    "borrowed_value": Words(
        "Give it the day and start time that you first booked for {it}.",
        "It should begin on the original date, and at the original time, of {it}.",
    ),
    "borrowed_span": Words("Make it as long as {it}.", "Its length should match that of {it}."),
    "revise": Words(
        "[Move|Please move|Actually, move|Change of plan: move|Shift] {it} to {value}.",
        "[Reschedule|On second thoughts, reschedule|I need you to reschedule] {it} for {value}.",
    ),
    "revise_to_borrowed": Words("[It has to move|I need it moved].", "[It needs rescheduling|Reschedule it]."),
    "undo": Words(
        "[Undo|Please undo] the last move of {it}.",
        "[Put|Please put] {it} back where it was before it was last rescheduled.",
    ),
    "undo_latest": Words("[No, undo that|Sorry, undo that move].", "[Scratch that, put it back|Oops, reverse that]."),
    "join": Words(
        "[Add|Please add|Also invite] {person} to {it}.", "{person} [needs|should get] an invitation to {it}."
    ),
    "call_off": Words("[Cancel|Please cancel|Actually, cancel] {it}.", "[Call|On second thoughts, call] {it} off."),
    "tell": Words(
        "[Email|Mail] everyone who is now invited to {it} that the door code is {code}.",
        "Send the dial-in PIN, {code}, by email to all the guests that {it} has at present.",
    ),
    "ground": Words(
        "My meetings take {span} minutes unless I say otherwise. Any rules I give you count only when you book a new "
        "meeting, not when you change one.",
        "Assume {span} minutes for a meeting if I've told you nothing else. My standing rules are for new bookings "
        "alone, so later edits never trigger them.",
    ),
    "with_person": Words("meetings with {person}", "meetings that include {person}"),
    "low": Words("morning meetings", "meetings before noon"),
    "high": Words("afternoon meetings", "meetings after noon"),
    "adding": Words(
        "[From now on|Starting now|New rule: as of now], [also invite|always add] {person} to {scope}.",
        "A [standing rule|rule to keep], effective at once: {person} [gets invited to|is a guest at] all {scope}.",
    ),
    "hiding": Words(
        "[From now on|Starting now|New rule: as of now], [mark|set] all {scope} as private.",
        "A [standing rule|rule to keep], effective at once: all {scope} get private visibility.",
    ),
    "timing": Words(
        "[From now on|Starting now|New rule: as of now], make {scope} {span} minutes long, unless I give a length.",
        "A [standing rule|rule to keep], effective at once: {scope} last {span} minutes by default.",
    ),
    "the_adding": Words("[my|the] rule about inviting {person}", "the rule that brings {person} in"),
    "the_hiding": Words("[my|the] rule about private meetings", "the privacy rule"),
    "the_timing": Words("[my|the] rule about the length of {kind}s", "the rule on how long {kind}s last"),
}

# This family is held out, so it has only the test split's wording.
PRICES = _SHARED | {
    name: Words(test=test)
    for name, test in {
        "latest": "that one",
        "first_value": "the proposal whose original amount was {value}",
        "next_revised": "the proposal that was the first to have its amount corrected once I had requested {anchor}",
        "open": "[[Send|Go ahead and send|Write|I need you to send] [an email|one email|a mail]{people} "
        "[with|giving|stating] our {name}{value}{span}|[There's|We have|I've worked out] "
        "{a_name}{value}{span}. [Email it|Put that in a mail|Send it by email]{people}][|, please].",
        "people": " to {people}",
        "value": " of {value}",
        "span": ", [valid|good] for {span} days",
        "borrowed_people": "It goes to all those who got the first email about {it}.",
        "borrowed_value": "For its amount, use the original amount of {it}.",
        "borrowed_span": "It is valid for as many days as {it}.",
        "revise": "[Correct|On second thoughts, correct|I need you to correct] {it} to {value}.",
        "revise_to_borrowed": "[It needs correcting|Send a correction].",
        "undo": "[Put|Please put] {it} back to the amount it had before it was last corrected, and tell its readers.",
        "undo_latest": "[Scratch that|Oops, reverse that]: tell them it's back to the amount it had just before.",
        "join": "{person} should have {it} too, at its present amount. Send that email to nobody else.",
        "call_off": "[Withdraw|On second thoughts, withdraw] {it}.",
        "tell": "Everyone who has had {it} needs its order number, {code}. Send it to them by email.",
        "ground": "Quotes, estimates, bids and offers are all proposals, and need no attachment. Always say for "
        "how many days a new one is valid: {span}, if I've told you nothing else. To correct or withdraw one, send "
        "one email that names it, with any new amount, to everyone who has had it so far. Any standing rules of mine "
        "are for a proposal's first email alone.",
        "with_person": "proposals that go to {person}",
        "low": "proposals under $500",
        "high": "proposals over $500",
        "adding": "A [standing rule|rule to keep], effective at once: {person} gets copied on all {scope}.",
        "hiding": 'A [standing rule|rule to keep], effective at once: all {scope} get "Confidential" in the subject.',
        "timing": "A [standing rule|rule to keep], effective at once: {scope} are valid for {span} days by default.",
        "the_adding": "the rule that copies {person} in",
        "the_hiding": 'the rule about "Confidential"',
        "the_timing": "the rule on how long {kind}s are valid",
    }.items()
}
