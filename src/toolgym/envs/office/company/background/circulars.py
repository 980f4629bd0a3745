"""Lists the mail that expects no answer: newsletters, adverts, notices from machines and announcements."""

from typing import NamedTuple


class Source(NamedTuple):
    sender: str  # worded once for each company
    label: str  # under which a tidy user files it
    footer: str
    mails: tuple[tuple[str, str], ...]  # subject and text


_UNSUBSCRIBE = "[You get this because you signed up on our site.|Too much mail?] [Unsubscribe|Change your preferences]"
_AUTOMATIC = "[This is an automatic message.|Replies to this address are not read.]"

NEWSLETTERS = (
    Source(
        "[The Margin|Slow Notes|Desk Light] <letter@inkpost.example>",
        "Reading",
        _UNSUBSCRIBE,
        (
            ("[The case for|In praise of] shorter documents", "We cut {many} reports by half. [Nobody noticed.|Ouch.]"),
            ("What [chefs|pilots|gardeners] know about checklists", "This week: {few} habits [worth stealing|to try]."),
            ("Why estimates [slip|go wrong]", "We studied {many} projects. [Waiting|Rework] took most of the time."),
            ("Your letters on [feedback|note-taking]", "{many} of you wrote in. Here are the {few} best answers."),
            ("[How to|A better way to] ask a question", "Say what you tried. [Then stop typing.|Then say what for.]"),
        ),
    ),
    Source(
        "[Sector Brief|Trade Wire|Market Lantern] <news@briefwire.example>",
        "Reading",
        _UNSUBSCRIBE,
        (
            (
                "[Briefing|This week]: {topic} budgets [rise|level off]",
                "Spending moved {few}%. [Also: three mergers.|]",
            ),
            ("{few} charts on {topic}", "Small firms are [catching up|pulling ahead], our poll of {many}0 finds."),
            ("Interview: [a decade|a career] in {topic}", '"[We got it wrong twice|Start smaller]," says our guest.'),
            (
                "The month's most read",
                "1. The {topic} skills gap\n2. [Spreadsheets live on|Hiring slows]\n3. Job moves",
            ),
        ),
    ),
    Source(
        "[Paperkite|Deskberry|Quillo] Supplies <offers@deskmall.example>",
        "",
        _UNSUBSCRIBE,
        (
            ("{few}0% off [notebooks|desk lamps|pens]", "[While stocks last.|Online only.] Use the code DESK{many}."),
            ("[New in|Just arrived]: [standing mats|cork boards]", "In {few} colours. [Take a look.|See the range.]"),
            ("We miss you, {me}", "It's been a while. Here is ${few} off your next basket."),
            ("Last chance: our [chair|stationery] sale", "[Prices go back up soon.|Nearly gone!] Save up to ${many}."),
        ),
    ),
    Source(
        "[Skillfern|Learnloop|Tutorly] <hello@coursehub.example>",
        "",
        _UNSUBSCRIBE,
        (
            (
                "Picked for you: [clear charts|plain writing]",
                "{few} short videos, to watch [at your own pace|any time].",
            ),
            ("{many},000 people learned this last month", "[Pivot tables|Sketching] tops our list again. See why."),
            ("[New|Now out]: {topic} for beginners", "From first steps to a finished project, in {few} lessons."),
            ("Keep your streak going", "[Ten|Five] minutes a day is all it takes, {me}."),
        ),
    ),
    Source(
        "[Worknet|Peerline|Linkery] <updates@peerhub.example>",
        "",
        _UNSUBSCRIBE,
        (
            ("You appeared in {many} searches", "See who has been looking at your profile."),
            ("{colleague} [shared a post|has a work anniversary]", "{many} people have reacted so far."),
            ("{few} people you may know", "They work in your field, [in and around|near] {city}."),
        ),
    ),
)

NOTICES = (
    Source(
        "[Tracker|Taskboard|Tickets] <tracker@tools.{domain}>",
        "Tools",
        _AUTOMATIC,
        (
            ("#{number} closed: {topic} [labels|sort order]", "{colleague} closed this ticket as [done|fixed]."),
            (
                "#{number} moved to [Done|Testing]",
                "{colleague} moved '{Topic} clean-up'. You are watching this ticket.",
            ),
            ("New comment on #{number}", '{colleague} wrote: "[Checked the {topic} part, fine|{Topic} looks right]."'),
            ("Your weekly summary", "{many} tickets were closed, and {few} opened. The busiest board was {Topic}."),
            ("#{number} marked as a duplicate", "{colleague} merged '{Topic} page is slow' into an older ticket."),
            ("Milestone reached: {topic}", "All {many} tickets are done. {colleague} closed the last."),
        ),
    ),
    Source(
        "[Team Docs|Wiki|Docs] <docs@tools.{domain}>",
        "Tools",
        _AUTOMATIC,
        (
            ("{colleague} shared '{Topic} [overview|ideas]'", "You can now [view|edit] this document."),
            ("Comment resolved in '{Topic} [plan|notes]'", "{colleague} marked your comment as resolved."),
            ("{few} edits to '{Topic} [glossary|FAQ]'", "{colleague} changed a page that you follow."),
            ("Your export is ready", "'{Topic} [history|table]' has {many} pages, and is in your folder."),
            ("Popular this week", "'{Topic} explained', by {colleague}, was read {many} times."),
        ),
    ),
    Source(
        "[Expenses|Finance Desk] <expenses@tools.{domain}>",
        "Receipts",
        _AUTOMATIC,
        (
            ("Claim {number} [approved|accepted]", "Your claim of ${many}.{few}0 for [books|a taxi] will be refunded."),
            ("Claim {number} paid", "${many}.00 for [a team lunch|a headset] has been sent to your account."),
            ("Your payslip is ready", "You can find it in the staff portal, under [Pay|Documents]."),
        ),
    ),
    Source(
        "[IT Service|IT Support] <it@tools.{domain}>",
        "Tools",
        _AUTOMATIC,
        (
            ("Request {number} [solved|completed]", "Your [new keyboard|dock|spare cable] has been handed over."),
            ("Your laptop is up to date", "{few} updates were installed. [No restart is needed.|You need do nothing.]"),
            ("Resolved: [printing|Wi-Fi] in {city}", "The fault lasted {many} minutes. All is working again."),
            ("Your storage report", "You use {many}% of your space, [as last month|which leaves plenty]."),
        ),
    ),
    Source(
        "[Front Desk|Post Room] <post@tools.{domain}>",
        "",
        _AUTOMATIC,
        (
            ("Parcel {number} [delivered|collected]", "It was [left on your desk|signed for by {colleague}]."),
            ("Your [business cards|books] have arrived", "We have put them [in your pigeonhole|on your desk]."),
        ),
    ),
)

ANNOUNCEMENTS = (
    (
        "[The quarter in brief|How the quarter went]",
        "We ended {few}% ahead of plan, [thanks largely to|led by] {topic}.",
    ),
    ("[New coffee machine|Coffee news]", "The {city} kitchen has a new machine. [Be gentle.|It even does cocoa.]"),
    ("[Charity run|Bake sale]: thank you", "Together we raised ${many}0 for the [food bank|library]. Well done, all."),
    (
        "Staff survey: [results|what you said]",
        "[Best marks|Top of the list]: colleagues. Worst: [the chairs|the wiki].",
    ),
    (
        "[Congratulations, {colleague}|A round of applause]",
        "{colleague} has won this quarter's prize for {topic} work.",
    ),
    ("[The wiki has a new look|Wiki search is fixed]", "Your pages are where they were, and [easier|faster] to find."),
    ("We're in the press", "A trade paper has [a kind piece|two pages] on our {topic} work. It's in the team folder."),
    ("[Bike racks|Book shelf] in {city}", "There's room for {many} more now. Thanks to {colleague} for the idea."),
    (
        "[Photo contest|Desk plant contest]: the winner",
        "{colleague} won, by {few} votes. [Bravo!|A recount was refused.]",
    ),
    ("We're hiring", "{few} roles are open, [two|one] of them in {city}. They are listed on our site."),
)

HANDBOOK = (
    "[The staff handbook|Our handbook, refreshed|Handbook: this year's edition]",
    "[We have tidied up the handbook.|The handbook has had its yearly polish.] The general part, in short:\n\n"
    "Equipment\n[IT replaces laptops every three years.|IT has spare keyboards and headsets.] Tell them if something "
    "breaks.\n\nExpenses\nKeep your receipts, and claim within [30|60] days in the staff portal.\n\n"
    "Learning\nEveryone has $[500|750|900] a year for books and courses.\n\n"
    "Kitchens\n[Fridges are emptied at the end of each month.|Please put your own mug in the dishwasher.]\n\n"
    "[Other sections are sent to those whom they concern.|Sections for particular jobs are sent separately.]",
)

TRIP = (
    "Trip confirmed: {city}, {date}",
    "[Your trip is booked.|Thank you for booking with us.]\n\nPurpose: {topic} [conference|workshop]\nReference: "
    "WL{number}\nOut: {date}, {home} to {city}, [07:10|07:40|08:25]\nBack: the next evening",
)
