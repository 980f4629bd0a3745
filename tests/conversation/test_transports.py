"""A conversation goes the same way through every transport and adapter."""

import json
from contextlib import closing

import gymnasium
import pytest

import toolgym
from tests.support.conversations import CHANGE_OF_MIND, FIND, TASKS, move
from tests.support.doors import DOORS, ByClient
from tests.support.processes import cli, cli_json, run_server
from toolgym.integrations.trl import environment_factory

DONE = ("task_finish", {"outcome": "done"})


@pytest.fixture(scope="module")
def url():
    with run_server(TASKS) as running:
        yield running.url


@pytest.fixture
def episode(request, url):
    options = {"task": "changed-mind"}
    door = DOORS[request.param](url, options) if request.param != "process" else ByClient(toolgym.make(TASKS), options)
    with closing(door):
        yield door


def say(door, text):
    """Gives the user's next message."""
    if isinstance(door, ByClient):
        return door.client.say(text).observation.prompt
    if isinstance(door, DOORS["rest"]):
        headers = {"Authorization": f"Bearer {door.session['token']}"}
        return door.http.post(door.session["rest_url"] + "say", json={"text": text}, headers=headers).json()["reply"]
    return door.http.post("/say", json={"text": text, **door.named}).json()["observation"].get("prompt")


@pytest.mark.parametrize("episode", DOORS, indirect=True)
def test_task_finish_ends_a_turn_through_every_door(episode):
    review = episode.call(*FIND)[1]["items"][0]["id"]
    episode.call(*move(review, 25, 14))
    assert episode.call(*DONE) == (True, {"finished": False, "reply": CHANGE_OF_MIND})
    episode.call(*move(review, 26, 10))
    assert episode.call(*DONE) == (True, {"finished": True})
    assert episode.grade()["passed"]


@pytest.mark.parametrize("episode", ["process", "websocket", "async", "http", "rest"], indirect=True)
def test_a_reply_ends_a_turn_through_every_door_that_carries_words(episode):
    review = episode.call(*FIND)[1]["items"][0]["id"]
    episode.call(*move(review, 25, 14))
    assert say(episode, "Moved \u2615") == CHANGE_OF_MIND
    episode.call(*move(review, 26, 10))
    assert say(episode, "Moved.") is None
    assert episode.grade()["passed"]


def test_a_shell_player_replies_with_say(tmp_path):
    def play(*arguments):
        return cli_json("play", *arguments, cwd=tmp_path)

    play("--suite", TASKS, "--task", "confirm-first")
    review = play(FIND[0], json.dumps(FIND[1]))["result"]["items"][0]["id"]
    assert play("--say", "Delete the budget review?")["result"] == {"reply": "Yes, delete it."}
    play("events_delete", json.dumps({"calendarId": "primary", "eventId": review}))
    assert play("--say", "Deleted.")["grade"]["passed"]


def test_tasks_show_gives_the_users_side_and_each_turns_wishes():
    shown = cli("tasks", "show", "book-then-ask", "--suite", TASKS).stdout
    for text in ("About when, time, day, start: On Friday", "3. Remind me", "Calle Mayor 4", "(turn 2)"):
        assert text in shown


def test_gymnasium_observes_the_users_next_message():
    env = gymnasium.make("toolgym.integrations.gymnasium:toolgym/Tasks-v1", environment=str(TASKS))
    env.reset(options={"task": "changed-mind"})

    def call(name, arguments):
        return json.loads(env.step(json.dumps({"name": name, "arguments": arguments}))[0])

    review = call(*FIND)["items"][0]["id"]
    call(*move(review, 25, 14))
    assert env.step("Moved.")[:4] == (json.dumps({"prompt": CHANGE_OF_MIND}), 0, False, False)
    call(*move(review, 26, 10))
    assert env.step("Moved.")[1:4] == (1, True, False)


@pytest.mark.parametrize(("turns", "reward"), [(1, 0), (2, 1)])
def test_trl_pays_only_for_the_whole_conversation(turns, reward):
    env = environment_factory(str(TASKS))()
    env.reset(task="changed-mind")
    review = json.loads(env.events_list(**FIND[1]))["items"][0]["id"]
    env.events_patch(**move(review, 25, 14)[1])
    assert json.loads(env.task_finish(outcome="done"))["reply"] == CHANGE_OF_MIND
    if turns == 2:
        env.events_patch(**move(review, 26, 10)[1])
    assert env.get_reward() == reward
