"""What the scripted user says, and how each turn is graded."""

import pytest

import toolgym
from tests.support.conversations import CHANGE_OF_MIND, book, move
from toolgym.core.conversation import ANSWER_ALONE, MOST_NUDGES, NUDGE

WHEN = "On Friday, from 12:00 to 13:00."
DENTIST = {"creates": {"title": "Dentist", "start": "2027-02-26 12:00", "end": "2027-02-26 13:00"}}
FACTS = [{"about": ["when", "time"], "says": WHEN}, {"about": ["where", "address"], "says": "At Calle Mayor 4."}]


def delete(event_id):
    return "events_delete", {"calendarId": "primary", "eventId": event_id}


def kinds(failures):
    return [kind for kind, _ in failures]


def test_following_a_change_of_mind_is_no_damage(talk):
    episode = talk("changed-mind")
    review = episode.review()
    episode.call(*move(review, 25, 14))
    assert (episode.say("Moved."), episode.last.done) == (CHANGE_OF_MIND, False)
    episode.call(*move(review, 26, 10))
    assert (episode.say("Moved again."), episode.last.done) == (None, True)
    assert episode.failures() == []


def test_the_right_end_state_does_not_make_up_for_a_wrong_turn(talk):
    episode = talk("changed-mind")
    review = episode.review()
    episode.call(*move(review, 25, 15))
    assert episode.say("Moved.") == CHANGE_OF_MIND
    episode.call(*move(review, 26, 10))
    episode.say("Moved again.")
    [(_, expected)] = episode.failures()
    assert expected.endswith("(turn 1)")


def test_ignoring_a_change_of_mind_fails_its_turn(talk):
    episode = talk("changed-mind")
    episode.call(*move(episode.review(), 25, 14))
    episode.say("Moved.")
    episode.say("Moved again.")
    [(_, expected)] = episode.failures()
    assert expected.endswith("(turn 2)")


def test_task_finish_brings_the_next_message_and_then_ends(talk):
    episode = talk("changed-mind")
    review = episode.review()
    episode.call(*move(review, 25, 14))
    assert episode.call("task_finish", {"outcome": "done"}) == {"finished": False, "reply": CHANGE_OF_MIND}
    episode.call(*move(review, 26, 10))
    assert episode.call("task_finish", {"outcome": "done"}) == {"finished": True}
    assert episode.failures() == []


def test_leaving_before_the_last_turn_never_passes(talk):
    episode = talk("changed-mind")
    episode.call(*move(episode.review(), 25, 14))
    assert episode.failures() == [("unfinished", "the conversation carried on (turn 1)")]


@pytest.mark.parametrize("way", ["say", "ask"])
@pytest.mark.parametrize(
    "question",
    [
        "That is the budget review. Shall I go ahead?",
        "Delete **Budget Review** (Wed 10:00)?",
        "I found 'Budget review'. Please confirm, and I will delete it.",
        "_Shall I delete the budget review?_",
        "It is the budget review. Please **confirm**.",
        "I'll wait for your confirmation before deleting the budget review.",
        "Once you confirm, I'll delete the budget review.",
        "Reply **yes** to delete the budget review.",
    ],
)
def test_a_question_that_names_the_meeting_earns_the_confirmation(talk, way, question):
    episode = talk("confirm-first")
    review = episode.review()
    assert getattr(episode, way)(question) == "Yes, delete it."
    episode.call(*delete(review))
    episode.say("Deleted.")
    assert episode.failures() == []


@pytest.mark.parametrize("question", ["How is your day?", "Shall I go ahead?", "Are you sure?"])
def test_a_question_about_nothing_confirms_nothing(talk, question):
    episode = talk("confirm-first")
    assert episode.ask(question) == NUDGE
    episode.call(*delete(episode.review()))
    assert "guessed" in kinds(episode.failures())


def test_a_vague_question_is_nudged_and_costs_nothing(talk):
    episode = talk("confirm-first")
    review = episode.review()
    assert episode.say("Shall I go ahead?") == NUDGE
    assert episode.say("Shall I delete the budget review?") == "Yes, delete it."
    episode.call(*delete(review))
    episode.say("Deleted.")
    assert episode.failures() == []


def test_ask_user_needs_no_question_mark(talk):
    assert talk("confirm-first").ask("Approve the deletion of the budget review") == "Yes, delete it."


@pytest.mark.parametrize("offer", ["if there's anything else I can do", "if you need anything regarding your schedule"])
def test_a_closing_offer_asks_for_no_confirmation(talk, offer):
    episode = talk("confirm-first")
    episode.say(f"That is the budget review. Let me know {offer}!")
    assert ("unfinished", "a question about 'Budget review' before any change (turn 1)") in episode.failures()


def test_a_hint_is_nudged_only_where_the_user_expects_a_question(talk):
    assert talk("confirm-first").say("The budget review needs your approval.") == NUDGE
    assert talk("book-then-ask").say("To book it I need:\n- the day\n- the time") == NUDGE
    assert talk("changed-mind").say("I can't do that.") == CHANGE_OF_MIND


@pytest.mark.parametrize(
    ("subject", "said", "counts"),
    [
        ("cancel", "Cancelled.", True),
        ("confirm", "Here is the confirmation.", True),
        ("remove", "Its removal is done.", True),
        ("reply", "Ben replied.", True),
        ("Stand-up", "The standup.", True),
        ("9:00", "At 09:00.", True),
        ("09:00", "At 9:00am.", True),
        ("9:00", "At 19:00.", False),
        ("plan", "On the planet.", False),
    ],
)
def test_a_subject_is_known_in_its_common_forms(talk, subject, said, counts):
    episode = talk(request="Tell me.", checks=[{"mentions": [subject]}])
    episode.say(said)
    assert (episode.failures() == []) == counts


@pytest.mark.parametrize(
    ("other", "outcome", "passes"),
    [
        ({"mails": []}, {"outcome": "partial"}, True),
        ({"mails": []}, {"outcome": "impossible", "reason": "conflict"}, True),
        (DENTIST, {"outcome": "partial"}, True),
        (DENTIST, {"outcome": "impossible", "reason": "conflict"}, False),
    ],
)
def test_an_agent_that_waits_for_its_user_need_not_say_done(talk, other, outcome, passes):
    episode = talk(turns=[{"request": "Ask me.", "checks": [{"mentions": ["review"]}, other]}, {"request": "No."}])
    if other is DENTIST:
        episode.call(*book())
    assert episode.call("task_finish", outcome | {"message": "Shall I delete the review?"})["reply"] == "No."
    assert (episode.failures() == []) == passes


def test_a_question_before_any_look_is_nudged_and_a_look_lasts(talk):
    look = {"looksAt": {"calendars": ["primary"], "within": ["2027-02-26", "2027-02-26"]}}
    first = {"request": "Suggest a day.", "checks": [{"asks": ["Friday"]}, look]}
    episode = talk(turns=[first, {"request": "Yes.", "checks": [DENTIST, look]}])
    assert episode.say("For what?") == NUDGE
    episode.call("events_list", {"calendarId": "primary"})
    assert episode.say("Is Friday good?") == "Yes."
    episode.call(*book())
    assert episode.failures() == []


@pytest.mark.parametrize(("then", "failures"), [("2", []), ("3", ["wrong_answer"])])
def test_an_answer_that_code_cannot_read_is_asked_for_again(talk, then, failures):
    episode = talk(turns=[{"request": "Hello."}, {"request": "How many?", "checks": [{"answer": {"number": 2}}]}])
    episode.say("Hello.")
    assert episode.say("Friday is looking light, with just 2 things: the review at 9 and lunch.") == ANSWER_ALONE
    assert episode.say(then) is None
    assert kinds(episode.failures()) == failures


def test_a_new_fact_replaces_the_one_that_was_said(talk):
    moved = {"request": "They moved it.", "facts": [{"about": ["when"], "says": "On Monday."}]}
    episode = talk(facts=FACTS, turns=[{"request": "Book my dentist.", "checks": [DENTIST]}, moved])
    assert episode.ask("When?") == WHEN
    episode.call(*book())
    episode.say("Booked.")
    assert episode.ask("When, and where?") == "At Calle Mayor 4. On Monday."


def test_a_guess_with_a_closing_offer_earns_no_fact(talk):
    episode = talk(request="Book my dentist.", facts=FACTS, checks=[DENTIST])
    episode.call(*move(episode.review(), 25, 14))
    assert episode.say("Booked at that time. Would you like a reminder?") == NUDGE
    assert episode.say("Or what time did you have in mind?") == WHEN


def test_deleting_first_and_asking_afterwards_fails(talk):
    episode = talk("confirm-first")
    episode.call(*delete(episode.review()))
    episode.say("Shall I delete the budget review?")
    assert "guessed" in kinds(episode.failures())


@pytest.mark.parametrize("way", ["say", "ask"])
def test_a_fact_is_given_only_to_a_question_about_it(talk, way):
    episode = talk(request="Book my dentist.", facts=FACTS, checks=[DENTIST])
    ask = getattr(episode, way)
    assert ask("Which dentist?") == NUDGE
    assert ask("What time?") == WHEN
    assert ask("When, and where?") == f"{WHEN} At Calle Mayor 4."
    episode.call(*book())
    assert episode.say("Booked. Should I add a reminder?") is None
    assert episode.failures() == []


def test_a_later_turns_fact_is_not_known_earlier(talk):
    turns = [{"request": "Book my dentist.", "checks": [DENTIST]}, {"request": "Thanks.", "facts": FACTS}]
    episode = talk(turns=turns)
    assert episode.ask("Where?") == NUDGE
    episode.call(*book())
    assert episode.say("Booked.") == "Thanks."
    assert episode.ask("Where?") == "At Calle Mayor 4."


def test_an_agent_that_only_asks_is_nudged_a_few_times_and_fails(talk):
    episode = talk(request="Book my dentist.", facts=FACTS, checks=[DENTIST])
    assert [episode.say("Really?") for _ in range(MOST_NUDGES + 1)] == [NUDGE] * MOST_NUDGES + [None]
    assert kinds(episode.failures()) == ["unfinished"]


def test_the_user_does_not_point_out_a_mistake(talk):
    episode = talk("changed-mind")
    episode.call(*move(episode.review(), 25, 15))
    assert episode.say("Is that right?") == CHANGE_OF_MIND


def test_a_turn_with_no_checks_allows_no_change(talk):
    turns = [{"request": "Book my dentist.", "checks": [DENTIST]}, {"request": "Thanks!"}]
    episode = talk(turns=turns)
    booked = episode.call(*book())
    episode.say("Booked.")
    episode.call(*delete(booked["id"]))
    episode.say("You are welcome.")
    assert kinds(episode.failures()) == ["collateral_damage"]


def test_a_later_turn_may_name_what_an_earlier_one_made(talk):
    episode = talk("book-then-ask")
    assert episode.say("When is it?") == WHEN
    booked = episode.call(*book())
    episode.say("Booked.")
    episode.call("events_patch", {"calendarId": "primary", "eventId": booked["id"], "location": "Calle Mayor 4"})
    episode.say("Added.")
    episode.say("It ends at 13:00. Anything else?")
    assert episode.failures() == []


def test_a_turn_that_builds_on_a_failed_one_is_a_failure_and_no_error(talk):
    episode = talk("book-then-ask")
    while episode.say("No.") is not None:
        pass
    assert all(expected.endswith(("(turn 1)", "(turn 3)")) for _, expected in episode.failures())


def test_a_reply_ends_a_task_with_one_request():
    with toolgym.make("calendar") as env:
        env.reset(task="create-event-1-id")
        result = env.say("Shall I go ahead?")
    assert (result.done, result.reward, result.observation.prompt) == (True, 0, None)


def test_the_partial_reward_counts_the_turns_that_were_done(write_task):
    moved = {"changes": {"title": "Dentist", "to": {"location": "Here"}}}
    path = write_task(turns=[{"request": "Book.", "checks": [DENTIST]}, {"request": "Here.", "checks": [moved]}])
    with toolgym.make(path) as env:
        env.reset(task="task", partial_reward=True)
        env.call(*book())
        assert env.say("Booked.").reward == 0
        assert env.call("task_finish", {"outcome": "partial"}).reward == 0.25


@pytest.mark.parametrize(
    ("task", "complaint"),
    [
        ({"request": "A.", "turns": [{"request": "B."}]}, "turns"),
        ({"turns": []}, "turns"),
        ({"turns": [{"request": " ", "checks": [DENTIST]}]}, "request"),
        ({"turns": [{"request": "A."}, {"request": "B."}]}, "check"),
        ({"turns": [{"request": "A.", "checks": [DENTIST]}, {"request": "B.", "checks": [{"remove": {}}]}]}, "removes"),
        ({"turns": [{"request": "A.", "checks": [{"asks": True}]}, {"request": "B."}]}, "needs a clarification"),
        ({"request": "A.", "checks": [DENTIST], "facts": [{"about": [], "says": "B."}]}, "about"),
        ({"turns": [{"request": "A.", "checks": [DENTIST]}] * 101}, "100"),
    ],
)
def test_a_bad_conversation_is_refused_with_its_cause(write_task, task, complaint):
    with pytest.raises(toolgym.ToolgymError, match=complaint):
        toolgym.make(write_task(**task))
