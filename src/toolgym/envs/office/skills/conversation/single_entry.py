"""Level 1 of keeping the diary is one request, which takes one call."""

import re

from toolgym.envs.calendar.time.zones import MINUTE
from toolgym.envs.office.skills.stage import SkillStage
from toolgym.envs.office.tasks.checks import books
from toolgym.grading.facts import Where
from toolgym.tasks.part import Part

# The star marks the word that any title for it would have.
_SUBJECTS = (
    "the *dentist, a *dentist appointment, a *haircut, the *gym, a *gym session, *yoga, a *yoga class, "
    "a *piano lesson, *guitar practice, *tennis, a *tennis lesson, *golf, *swimming, *choir practice, *chess club, "
    "*book club, a *dance class, a *cooking class, a *driving lesson, a *Spanish lesson, a *French class, "
    "an *eye test, a *blood test, a *flu jab, a *massage, the *doctor, a *vet visit, a *bank appointment, "
    "a *passport renewal, a *car service, a *bike repair, a *school visit, a *library visit, a *museum tour, "
    "*grocery shopping, *laundry, *gardening, a *dog walk, a *plumber visit, a *furniture delivery, "
    "a *house viewing, the *tax return, a *budget review, *budget planning, a *sales report, *expense claims, "
    "*invoices, *payroll, an *inbox cleanup, *focus time, *reading time, *writing time, *study time, *exam prep, "
    "*interview prep, *speech practice, *safety training, a *fire drill, a *laptop setup, a *desk move, "
    "a *contract review, a *design review, a *code review, *travel planning, *holiday planning, *market research, "
    "a *website update, the *newsletter draft, a *podcast recording, a *photo shoot, a *stock count, *paperwork, "
    "*filing, *meditation, a *pottery class, a *painting class, *boxing, *football, a quarterly *forecast review, "
    "a new *phone setup, a first *aid course, an annual *health check, a *parcel pickup, a *slide review, "
    "an *insurance call, *proposal writing"
)
_OTHER_FORMS = {  # of such a word
    "dentist": "dental",
    "haircut": "hair cut",
    "swimming": "swim",
    "grocery": "groceries",
    "gardening": "garden",
    "plumber": "plumbing",
    "invoices": "invoicing",
    "meditation": "meditate",
}
_LENGTHS = {
    30: "[30 minutes|30 min|half an hour]",
    60: "[an hour|one hour|1 hour|60 minutes]",
    90: "[90 minutes|90 min|an hour and a half]",
    120: "[two hours|2 hours]",
}
_TRAIN_HOURS = (
    "at {start} for {length}",
    "[at|starting at] {start}, for {length}",
    "for {length} [at|from|starting at] {start}",
    "from {start} [to|until] {end}",
    "[from {start} to {end}|at {start} until {end}]",
)
_TRAIN = (
    "[Put|Please put|Can you put] {what} [on|in] my [calendar|diary] on {day} {hours}{stop}",
    "[Add|Please add|Could you add] {what} to my [calendar|diary] [on|for] {day} {hours}{stop}",
    "[Schedule|Please schedule|Can you schedule] {what} {hours} on {day}{stop}",
    "On {day}, [put|add|schedule] {what} {hours}[|, please].",
    "On {day} {hours}, I have {what}. [Put it in my calendar|Please add it|Add it to my diary].",
    "[I have|I've got] {what} on {day} {hours}. [Put it on my calendar|Please add it|Add that to my diary].",
    "[New event|New entry|Calendar entry]: {what}, {day}, {hours}[.|]",
    "{day}, {hours}: {what}. [Add it|Please put it in|Schedule that][| for me].",
    "[Block|Reserve|Please block] {day} {hours} for {what}.",
    "[Create|Make|Please create] [an event|a calendar entry] for {what} {hours} on {day}.",
)
_TEST_HOURS = (
    "at {start}, lasting {length}",
    "beginning at {start} for {length}",
    "from {start} till {end}",
    "between {start} and {end}",
)
_TEST = (
    "[I need|I'd like|I want] {what} in my [calendar|diary] on {day} {hours}.",
    "[Set up|Enter|Note down] {what} for {day} {hours}[|, thanks].",
    "For {day}, [enter|note down|set up] {what} {hours}.",
    "My [calendar|diary] [needs|should show] {what} {hours} on {day}.",
    "[Set aside|Save] time {hours} on {day} for {what}.",
    "There's {what} on {day} {hours}. [Get it into my calendar|Enter it for me].",
)


def one_entry(stage: SkillStage) -> Part:
    marked, minutes = stage.pick(_SUBJECTS.split(", ")), stage.pick((30, 30, 60, 60, 60, 90, 120))
    subject, key = marked.replace("*", ""), marked.partition("*")[2].split()[0].casefold()
    day = stage.day(1, 21)
    start = stage.at(day, stage.dice.between(16, 34) / 2)
    times = {"start": stage.say_time(start), "end": stage.say_time(start + minutes * MINUTE)}
    hours = stage.text(train=_TRAIN_HOURS, test=_TEST_HOURS).format(**times, length=stage.request([_LENGTHS[minutes]]))
    bare = re.sub("^(a|an|the) ", "", subject)
    title = bare[0].upper() + bare[1:]
    what = stage.request([subject, subject, f'"{title}"'])
    frame = stage.text(train=_TRAIN, test=_TEST)
    stop = "?" if frame.startswith(("Can", "Could")) else "."
    request = frame.format(what=what, day=stage.say_date(day), hours=hours, stop=stop)
    forms = key, _OTHER_FORMS.get(key, key)
    titled = Where(f"a title with '{key}'", lambda found: any(form in found.casefold() for form in forms))
    checks = books(stage, start, minutes, fields={"title": titled})
    return Part([request], checks, lambda solver: solver.book(title, start, minutes), max_steps=25)
