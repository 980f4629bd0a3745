"""Lists the conversations that fill the user's mailbox. Each is over: it leaves the user nothing to do.

A script is a subject, then a line for each message, which starts with its sender: `me`, the colleagues `a` and `b`, or
the outsider `x`. An indented line continues the one above. A `file` line attaches "name: text" to the first message.
"""

from textwrap import dedent
from typing import NamedTuple


class Script(NamedTuple):
    subject: str
    messages: list[tuple[str, str]]  # sender and text
    files: list[tuple[str, str]]  # name and text, in which a semicolon ends a line


def _scripts(text: str) -> list[Script]:
    scripts = []
    for block in dedent(text).strip().replace("\n  ", " ").split("\n\n"):
        subject, *lines = block.splitlines()
        parts = [_halves(line) for line in lines]
        messages = [(sender, said) for sender, said in parts if sender != "file"]
        scripts.append(Script(subject, messages, [_halves(said) for sender, said in parts if sender == "file"]))
    return scripts


def _halves(line: str) -> tuple[str, str]:
    head, _, rest = line.partition(": ")
    return head, rest


WITH_COLLEAGUES = _scripts("""
    [{Topic} numbers|Last month's {topic} figures|{Topic}: the monthly count]
    a: [Here are|I've attached] the {topic} [numbers|figures] for last month. [We closed|The team got through] {many}
      items, and {few} are still open. [Nothing alarming.|That is about what we expected.|Better than I feared.]
    me: [Does that include|Did you count] the [reopened ones|duplicates|ones from the old tracker]?
    a: [It does, yes.|Yes, they're all in there.] [There were only two.|They hardly move the total.]
    me: [Good, then I'm happy with it.|Perfect, that's all I needed.]
    file: {topic}-[numbers|monthly|count].csv: status,items;closed,{many};open,{few}

    [Question on {topic}|Who has {topic} now?|{Topic} backlog]
    a: [Who owns|Do you know who looks after] the {topic} backlog these days? [The wiki names someone who has left.|I
      keep being sent in circles.]
    me: [That's {b}, since the reshuffle.|{b} took it over a while ago.]
    b: [Guilty.|Yes, that's me.] [Put it in the tracker and I'll pick it up.|Drop by my desk and we'll go through it.]

    [{Topic} draft|First go at the {topic} plan|{Topic} one-pager]
    me: [I've put a first draft of the {topic} plan in the team folder.|The {topic} one-pager is in the team folder.]
      [Be as blunt as you like.|It's rough, so ignore the typos.]
    a: [Reads well.|I like it.] [The second half could be shorter.|I'd move the risks to the top.|It needs a picture.]
    b: [Agree with {a}.|Same here.] [I left {few} small comments.|I fixed a few typos as I went.]
    me: [All worked in.|Done, and it's better for it.] [Calling it final.|I've marked it as final.]

    [Link to the {topic} doc?|Can't open the {topic} sheet|{Topic} folder access]
    a: [I get "access denied" on|For some reason I can't open] the {topic} [sheet|doc]. [Did it move?|Is it just me?]
    me: [My fault, I moved it.|It had your old account on it.] [Try again.|It should work now.]
    a: [I'm in.|Works now.|That did it.]

    [Notes from the {topic} chat|{Topic}: what we agreed|Recap on {topic}]
    a: [For the record:|So that we all remember it the same way:] we [go with the simpler option|keep the current
      design|start small] for {topic}. {b} [writes it up|updates the tracker], and I [tell the rest of the team|close
      the old tickets]. [Full notes attached.|My notes are attached.]
    b: [My part is done.|Done on my side.|Matches what I wrote down. Mine's done.]
    file: {topic}-notes.txt: {Topic};Options discussed: {few};Owner: {b};Open questions: none

    [Nice work on {topic}|Thank you|That {topic} demo]
    a: [Just wanted to say that|Meant to tell you:] your {topic} [walkthrough|write-up|summary] was [really clear|the
      best I've seen on it|a big help]. [Two people have quoted it to me since.|I've stolen your diagram.]
    me: [That's kind, thank you.|Glad it helped!] [It took more drafts than I'd like to admit.|Made my day.]

    [Odd {topic} figure|Spike in the {topic} chart|Is this {topic} number right?]
    me: The {topic} chart [jumps|drops] by {many}% [overnight|in a single day]. [Real, or a glitch?|Any idea why?]
    a: [Looking.|Not real, I think.] [{b}, didn't the import change?|{b} touched that query last.]
    b: [It was me.|Found it.] [One day was loaded out of order.|A filter was left on.] [Rerunning it now.|Fix is in.]
    a: [The chart looks normal again.|Checked, and the line is flat again.]
    me: [Phew. Thanks, both.|Quick work, thank you.]

    [Worth a read|Article on {topic}|Saw this and thought of you]
    a: [I put a good piece on {topic} in the reading list.|There's a talk on {topic} in the team folder now.] [The
      middle part is our situation exactly.|Skip the first ten minutes.|They made all our mistakes, only faster.]

    [Your charger?|Found in the kitchen|Left behind]
    a: Did either of you leave a [grey|black|white] charger [by the window|next to the kettle]?
    b: [Mine! I've been looking everywhere.|Mine, sorry. Picked it up.]

    [{Topic} update|Where {topic} stands|Weekly note on {topic}]
    a: [Short one this week.|Quick update, no reply needed.] {few} of the {many} {topic} tickets are [left|still open],
      and [none is blocked|all have an owner]. [The testing went better than planned.|The old scripts are gone at
      last.|The first users seem content.] [More next time.|Details are in the tracker.]

    [A name for the {topic} project|Naming things|{Topic}: what do we call it?]
    a: [We can't keep calling it "the {topic} thing".|The {topic} project needs a name.] [Ideas?|Best offer wins.]
    b: [Otter|Pebble|Biscuit]? [Short, and nobody can misspell it.|I have no reasons.]
    me: [Works for me.|I've heard worse.|Sold.]
    a: [Settled, then.|Carried.] I've renamed the [folder|channel].

    [{Topic} survey results|What people said about {topic}|{Topic} feedback]
    a: [We got|There were] {many} answers to the {topic} survey. [Most are content|The mood is good], and the main
      [wish|complaint] is [speed|clearer wording|fewer clicks]. [Summary attached.|The tally is attached.]
    me: [More answers than I expected.|Useful, thanks.] [It fits what we hear in person.|No shocks there.]
    file: {topic}-[survey|feedback].txt: {Topic} survey;Answers: {many};With written comments: {few}

    [How do I export this?|Quick one|Spreadsheet help]
    me: [How did you get|What's the trick for getting] the {topic} table out [with its headings|as a CSV]?
    a: [It's under the three dots, top right.|Switch to list view first, then the button appears.] [Well hidden, I
      know.|Took me a week to find.]
    me: [Got it, thanks.|I'd never have found that.]

    [Intro: {b}|{b} is joining the {topic} work|New face on {topic}]
    a: {b} [is going to help with|will spend some time on] {topic} [from now on|this quarter]. [I've passed on the
      background reading.|We've been through the basics.]
    b: [Happy to be on board.|Looking forward to it.] [Expect silly questions.|I'm halfway through the notes.]
    me: [Welcome!|Good to have you.] [The glossary in the team folder will save you some pain.|Ask away, any time.]

    [{Topic} estimate|How big is the {topic} job?|Rough size for {topic}]
    a: [Roughly how long would|What's your guess: how long would] the {topic} [clean-up|rewrite] take?
    me: [About|I'd say] {few} days, [most of it testing|if nothing odd turns up].
    a: [Less than I thought.|That's fine.] [I've put it on the list for next quarter.|Noted for the plan.]

    [Old {topic} pages|Tidying the wiki|Two versions of the {topic} guide]
    a: [We have two {topic} guides, and they disagree.|The wiki has {few} pages on {topic}, most of them stale.]
      [Any objection if I merge them?|May I boil them down to one?]
    me: [Please do.|None. About time.|Go for it.]
    a: [Done. The old links still work.|Merged, and half the length.]

    [Lunch tip|That new place|Lunch verdict]
    a: [Tried|Finally went to] the [noodle bar|taco van|bakery|soup place] [round the corner|by the station]. [Worth the
      queue.|Cheap and very good.]
    me: [Agreed, I went last week.|Noted. Anything beats my sandwiches.]

    [{Topic} checklist|Checklist for {topic}|My {topic} crib sheet]
    me: [As promised, here is|Attached is] the checklist that I use for {topic}. [Adapt it as you like.|Nothing clever.]
    a: [Just what I needed.|Thanks!] [Step two would have saved me an afternoon.|It's pinned above my desk.]
    file: {topic}-checklist.txt: 1. Read the last notes;2. Compare with last month;3. Get a second look;4. Write it up

    [{Topic} bug {number}|Ticket {number}|{Topic}: blank page]
    b: [The {topic} page comes up blank|The {topic} page hangs] for [some people|about one person in {few}]. It's ticket
      {number}.
    a: [I can reproduce it.|Seen it too.] [Only with very long names.|Only in the old browser.]
    b: [That was the clue.|Thanks, that narrowed it down.] [Fixed and released.|The fix is live.]

    [Two options for {topic}|{Topic}: build or reuse?|A choice on {topic}]
    a: For {topic} we can [patch what we have|reuse last year's work], or start afresh. [I lean to the first.|The first
      is duller but safer.] [Views?|What do you both think?]
    b: [The first. Starting afresh always takes twice as long.|Dull and safe, please.]
    me: [Same.|Agreed.] [We can think again once we have real figures.|Nobody will miss the rewrite.]
    a: [That was easy.|Unanimous.] [I've noted it in the decision log.|Going ahead on that basis.]

    [Chart for my talk|Borrowing your {topic} chart|May I reuse this?]
    a: [Mind if I use|May I borrow] your {topic} chart for [my team talk|the new starters' pack]?
    me: [Of course.|Help yourself.] [Take the second version, the first has a wrong axis.|No credit needed.]

    [{Topic} is live|Done: {topic}|We finished {topic}]
    a: The [first stage|last piece] of the {topic} work [went live|is out], [with no drama|{few} days early]. [Thanks to
      you both.|Thanks for all the checking.]
    b: [Hooray!|Great news.|At last!]
    me: [Well done, {a}.|Lovely to see it out.]

    [{Topic} slides|Slides from my {topic} talk|The deck, as promised]
    a: [A few people asked, so|For those who missed it,] my {topic} slides are [in the team folder|on the wiki]. [Slide
      {few} is the one that matters.|The speaker notes have most of the detail.]
    b: [Thanks, I was hoping for these.|Good talk, by the way.]

    [Why did we do it this way?|{Topic} history|Archaeology: {topic}]
    a: [Does anyone remember why|Any idea why] {topic} has [two separate lists|its own login|a step done by hand]?
    me: [Before my time.|I inherited it.] [{b} may know.|{b} was there, I think.]
    b: [It was a stopgap, {few} years ago.|One customer needed it once.] [It can go.|Nothing depends on it now.]
    a: [Mystery solved.|Ha, I thought so.] I've [added that to the wiki|opened a ticket to remove it].

    [Second pair of eyes|{Topic} summary: quick read?|Sanity check on {topic}]
    a: [Could you skim|Would you glance at] my {topic} summary? [It's one page.|I've stared at it too long.]
    me: [Read it.|Done.] [The totals add up, and it's clear.|Only one thing: the first chart has no units.]
    a: [Thanks, it has gone out.|Lovely. Polished and sent.]

    [{Topic} test results|Test run {number}|{Topic}: all green]
    b: [The long {topic} test has finished.|Results of the {topic} run are attached.] {many} checks passed, and [none
      failed|the flaky one behaved for once].
    me: [Best news all week.|Good. Thanks for nursing it along.]
    file: run-{number}.csv: result,checks;passed,{many};skipped,{few};failed,0

    [Your book|Book returned|Thanks for the loan]
    a: [I've put your book back on your desk.|Your book is back on the shelf.] [Only {few} months late.|Sorry about the
      coffee ring.] [The chapter on {topic} was the best part.|I've ordered my own copy.]
    me: [I'd forgotten that you had it!|Glad you liked it.]

    [{Topic} running costs|What {topic} costs us|{Topic} spend]
    me: [Roughly what did we spend|Do you know offhand what we spent] on {topic} last quarter?
    a: [About|Just under] ${many}00, [mostly on servers|nearly all of it software]. [That's {few}% down.|Flat, really.]
    me: [Lower than I guessed. Thanks.|Thanks, that's the figure I was missing.]

    [Photos|Team photos|Pictures from the quiz]
    a: The [quiz|team lunch] photos are in the team folder, all {many} of them. [I removed the worst.|Unedited, sorry.]
    b: [Why are my eyes shut in every one?|Number {few} is going on the wall.]

    [{Topic} glossary|What do we mean by "active"?|{Topic}: one word, two meanings]
    b: [I've noticed that|It turns out that] the {topic} reports count "active" in two ways, [by week and by month|with
      and without staff accounts]. [That explains the gap.|No wonder they never match.]
    a: [Well spotted.|So that's why!] [The first is the one to keep.|I'd keep the first.]
    b: [Both use the first now.|Changed, and noted in the glossary.]

    [Spare monitor|Monitor going spare|Desk clear-out]
    b: I have a [spare|second] monitor that I never use. [First to answer gets it.|Free to a good home.]
    a: [Yes please!|Me, me.]
    b: [It's on your desk.|All yours, cable and all.]

    [{Topic} interviews|What users told us on {topic}|{Topic} research]
    a: I [spoke to|sat with] {few} users about {topic}. [Nobody found the settings page.|They all keep their own
      spreadsheet on the side.] [The recordings are in the team folder.|I've written it up on the wiki.]
    me: [Humbling.|Fascinating.] [Were they new users?|Were these beginners?]
    a: [About half.|A mix.] [The old hands did no better.|It made no difference.]

    [Typo in the {topic} page|Small fix|{Topic} wording]
    a: [There was a typo|I spotted a broken link] in [the heading|the last paragraph] of your {topic} page. [I've fixed
      it, so this is just to let you know.|Mended already, hope that's OK.]
""")

WITH_CUSTOMERS = _scripts("""
    [Question about {topic}|{Topic} report|Help with {topic}]
    x: [One of my team asked|We were wondering] whether the {topic} report can be [split by region|sorted by date]. [We
      couldn't find it in the guide.|It would save us some copying.]
    me: [It can.|Yes.] [Open the report and choose Options.|It's in the menu above the table.]
    x: [Found it, thank you.|That works nicely.] [I've shown the others.|Simpler than we thought.]

    [Thanks from {firm}|Good session|{Topic} session]
    x: [Thank you for|We all appreciated] the {topic} session. [My colleagues are still talking about it.|It cleared up
      a lot.] [We have all we need for now.|No open questions on our side.]
    me: [A pleasure.|Good to hear.] [Your team asked excellent questions.|We learned a lot too.]

    [{Topic}: slow this morning|Trouble with {topic}|{Topic} error at {firm}]
    x: [{few} of our people see|We are getting] [timeouts|an error] on the {topic} page. [Is it on your side?|Any idea?]
    me: [Sorry about that.|Thanks for telling us.] {a} [is looking at it.|knows that part best.]
    a: [It was a setting on our side, now corrected.|One server was misbehaving, and we've replaced it.]
    x: [All fine again here.|Confirmed, it works.] [Thanks for the speed.|Much appreciated.]

    [Our {topic} usage|{firm}: {topic} so far|First month with {topic}]
    x: [For your interest,|You may like to know that] {many} of us now use the {topic} [pages|screens] every week.
      [Figures attached.|I've attached our count.] [No reply needed.|Just sharing the good news.]
    file: {topic}-usage.csv: measure,people;weekly users,{many};administrators,{few}

    [{Topic} guide|The guide I mentioned|Getting started with {topic}]
    me: [Here is|I've attached] the short {topic} guide [that I mentioned|for your new colleagues].
    x: [Thanks, I've passed it round.|Received, and refreshingly short.]
    file: {topic}-guide.txt: Getting started;1. Sign in;2. Open {Topic};3. Choose a view and save it

    [A suggestion|Idea for {topic}|Wish from {firm}]
    x: [A small wish:|One idea from our side:] [bigger type|a print view|a search box] on the {topic} page.
    me: [Good idea.|You're not the first to ask.] It's on our list as number {number}, [though with no date|for what
      that's worth].
    x: [That's all I hoped for.|Understood, and no hurry.]
""")

WITH_SUPPLIERS = _scripts("""
    [Order {number}|Your order {number}|{firm} order {number}]
    x: [Order {number} has left us|We have sent off order {number}], in {few} boxes. [The list is attached.|Packing list
      attached.]
    me: [It's all here, thank you.|Arrived, and all in one piece.]
    file: packing-list-{number}.txt: {firm};Order {number};Boxes: {few}

    [Receipt for invoice {number}|Invoice {number}: paid, thank you]
    x: [Your payment for invoice {number} has reached us.|Invoice {number} is settled.] [The receipt is attached, for
      your records.|Receipt attached. Nothing is due.]
    file: receipt-{number}.txt: {firm};Invoice {number};Paid in full: ${many}0.00

    [{Topic} samples|Samples for {topic}|{Topic}: first versions]
    x: [We've uploaded|You should now have] {few} samples for the {topic} job. [Which is closest?|Any favourite?]
    me: The [second|third|first], [by some way|I think]. {a}, [do you agree?|what about you?]
    a: [Same for me.|Yes, that one.] [The others are too busy.|It's the easiest to read.]
    x: [Ours too.|Good choice.] We'll carry on with that one.

    [{Topic} progress|Update from {firm}|{Topic} job: on track]
    x: [A quick update:|Just so you hear it from me:] the {topic} job is about {many}% done, and [on schedule|within
      the estimate]. [We need nothing from you at present.|No questions so far.]

    [File format for {topic}|Which format?|{Topic} files]
    me: [Which format suits you for|How would you like] the {topic} files? [We can do most things.|Any is easy for us.]
    x: [CSV, please.|Plain CSV is best.] [One file a month.|With a heading row, if you can.]
    me: [They're in our shared folder now.|Uploaded, {few} files in all.]
    x: [They loaded first time.|Got them, thanks.]

    [{Topic} job finished|All done on {topic}|Handover from {firm}]
    x: We have [finished|wrapped up] the {topic} [audit|clean-up], and [everything is in the shared folder|the report is
      with your team]. [It was a pleasure.|Thanks for being so easy to work with.]
    me: [Thank you, it's very thorough.|Read it, and no questions. Thanks!]
""")
