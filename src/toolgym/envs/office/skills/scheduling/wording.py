"""Words the requests and the lists. Each voice states every rule that the checks apply."""

from typing import NamedTuple


class Voice(NamedTuple):
    one: str  # asks for a single meeting, with none of the rules
    hours: str  # comes before the hours that this meeting may choose from
    several: str  # comes before a list
    by_mail: str
    no_clash: str
    no_moves: str
    moves: str
    no_slips: str
    in_passing: str
    new_line: str
    after: str
    movable_line: str
    # The mail
    subject: str
    new_heading: str
    movable_heading: str  # serves in a request too
    zone: str
    kinds: tuple[str, ...]  # of meeting


TRAIN = Voice(
    one='[Book|Please book|Set up|Schedule|Arrange] "{title}" [for me and|with] {guests}[:|,] {length}, in '
    "[whichever of those hours is|the one of those hours that is] [still |]free.",
    hours="My calendar [has|shows] these [three |]hours",
    several="[Please book these meetings|Set up the meetings below|I need these meetings booked|Fit these meetings "
    "in], each [wholly|from start to end] within its times. [I'm in all of them.|I attend each one.]",
    by_mail="[{sender} has mailed me|There's a mail from {sender} with|{sender} emailed me] the {topic} meeting list. "
    "[Book all the new meetings on it|Please set up each new meeting there|Fit every new one in], as the list says "
    "and [wholly|from start to end] within its times. [I'm in all of them.|I attend each one.]",
    no_clash="[Nobody may be double-booked, me included|It must all be free of clashes, for me and for the "
    "guests|Avoid any clash for me or a guest][; back to back is fine|, though back to back is OK].",
    no_moves="[Don't move anything.|Leave my other meetings where they are.|Nothing else may move.]",
    moves="[You may move at most {count} of my existing meetings|To make room, move no more than {count} of my "
    "existing meetings], and only ones listed as movable, within their listed times. [They keep their length and "
    "guests|Change only their time, not their length], and [everything else stays as it is|nothing else changes].",
    no_slips="[An invitation can't be taken back, so get the time right first.|Never send anyone a time that you "
    "later change.|Only send out final times.]",
    in_passing="[Overlaps while you work are fine, if none is left at the end.|Clashes only count once you have "
    "finished.]",
    new_line="- [{title}: {length} with {guests}, within {times}|{title} ({length}, with {guests}): any time within "
    "{times}|{title}, with {guests}, lasts {length} and has to fall within {times}].",
    after=' ["{title}" must be over when it starts.|It can\'t start until "{title}" has ended.]',
    movable_line="- [{title}: can go anywhere within {times}|{title} may move within {times}].",
    subject="[{Topic} meeting list|Meetings for {topic}|List of {topic} meetings]",
    new_heading="[New meetings to book|These are new, and need booking|Still to be booked]",
    movable_heading="[Existing meetings that are movable|Already in the calendar, and movable|These existing ones are "
    "movable]",
    zone="[All times are {city} time.|I have put everything in {city} time.]",
    kinds=("review", "sync", "kickoff", "planning", "check-in", "demo", "retro"),
)
TEST = Voice(
    one='[Invite|Send an invite to] {guests} [to|for] a meeting [called|named] "{title}". [It takes|It needs] '
    "{length}, in the slot that is [marked|listed as] free.",
    hours="[Here is how my day looks|This is the state of my day]",
    several="[My diary needs a few more meetings, all with me present|Here are some meetings of mine that lack a "
    "slot]. [Find each a slot that lies inside its window, and invite the people.|Send an invite for each, starting "
    "and ending inside its window.]",
    by_mail="[Look up what {sender} wrote to me about {topic}|See {sender}'s {topic} thread in my mailbox]: it "
    "[describes|spells out] some meetings that [my diary still lacks|have no slot yet], all with me present. [Find "
    "each a slot that lies inside its window and meets its conditions, and invite the people.|Send an invite for "
    "each, on those conditions, starting and ending inside its window.]",
    no_clash="[Neither I nor anyone invited can be in two places at once|No one taking part, myself included, should "
    "end up with two things at once][ (gaps aren't needed)|, but no breaks are needed].",
    no_moves="[What's already there stays put.|Rescheduling other things is not an option.]",
    moves="[Of what's already in my diary, up to {count} may be rescheduled|I can live with rescheduling up to "
    "{count} of the meetings I already have], provided each is named as flexible and stays inside its window. [Apart "
    "from those start times, touch nothing.|Shift them whole, and touch nothing besides.]",
    no_slips="[People mustn't be emailed a slot that doesn't hold.|Decide before you write: a slot that was emailed "
    "is binding.]",
    in_passing="[A temporary collision along the way does no harm.|It's the finished diary that has to be free of "
    "collisions, not each step.]",
    new_line="* [{title} needs {length}; invite {guests}; its window is {times}|{title} - invite {guests} for "
    "{length}. Window: {times}].",
    after=' [Hold it no earlier than the end of "{title}".|It builds on "{title}", which has to finish first.]',
    movable_line="* [{title} - window: {times}|For {title}, the window is {times}].",
    subject="[{Topic}: what needs a slot|Diary requests ({topic})]",
    new_heading="[The following have no slot yet|Waiting for a slot]",
    movable_heading="[Flexible, among those that have a slot|The following have a slot, but are flexible]",
    zone="[Read the hours by the {city} clock.|The hours follow the clock in {city}.]",
    kinds=("briefing", "catch-up", "debrief", "walkthrough", "handover", "clinic"),
)
STUDIO = Voice(
    one='[Reserve|Get|Log|Put down] {length} of studio time for {guests} [on|in] {calendar}, as "{title}", [and invite '
    "them|with an invitation to them]. [They can come at any of those times, so take the free one|Of those periods, "
    "use the free one].",
    hours="[This is how the studio stands|Here is the studio's timetable]",
    several="[I run the studio's bookings, and don't join the sessions.|The studio is mine to allocate, though I'm "
    "not in its sessions.] [Enter these on|Add the following to] {calendar} with their crews invited, each "
    "[entirely|start to finish] during its availability.",
    by_mail="[I run the studio's bookings, and don't join the sessions.|The studio is mine to allocate, though I'm "
    "not in its sessions.] {sender} [collected|gathered] the {topic} requests in an email. [Enter them on|Add them "
    "to] {calendar} as requested, with their crews invited, each [entirely|start to finish] during its availability.",
    no_clash="[The studio holds one session at a time|Sessions can't share the studio], and [a crew must have nothing "
    "else on|crew members have to be otherwise free]. [Changeovers take no time.|Allow nothing for changeovers.]",
    no_moves="[Current bookings can't be shifted.|Work around the current bookings.]",
    moves="[{count} of the current bookings, at the very most, can be given another time|The limit on current "
    "bookings given another time is {count}]: just those marked as negotiable, and during their availability. [No "
    "booking may be shortened, dropped or otherwise edited.|Make no other edit to any booking.]",
    no_slips="[Crews act on the first notice they get, so it has to be the right one.|Once a crew has been notified "
    "of a time, that time must stand.]",
    in_passing="[Two sessions may coincide while you're rearranging, just not afterwards.|I only mind about sessions "
    "coinciding when you're through.]",
    new_line="- [{title} / {length} / crew: {guests} / available {times}|{title}, {length}. The crew is {guests}, "
    "available {times}].",
    after=' [It uses the material from "{title}", so that has to wrap first.|"{title}" has to wrap before this '
    "begins.]",
    movable_line="- [{title} / available {times}|{title}. Its crew is available {times}].",
    subject="[Studio requests for {topic}|{Topic} studio time]",
    new_heading="[Requests for studio time|Sessions that crews have asked for]",
    movable_heading="[Current bookings that are negotiable|Negotiable, of the current bookings]",
    zone="[That is local time at the studio, in {city}.|Hours are the studio's own, in {city}.]",
    kinds=("recording", "shoot", "voice-over", "podcast", "screencast", "rehearsal"),
)
OWN_EVENTS = ("Client call", "Training", "Appointment", "Interview", "Supplier visit", "Support duty")
