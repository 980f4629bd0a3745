"""The interface of chat messages, and the costs that a trainer can put on steps and questions."""

import json

import openai
import pytest

import toolgym
from tests.support.conversations import CHANGE_OF_MIND, FIND, TASKS, book, move, talker
from tests.support.mock_provider import mock_provider
from tests.support.processes import run_server
from tests.support.solutions import solution_of
from toolgym.integrations.chat import ChatEnv
from toolgym.integrations.trl import environment_factory, rows

TASK = "reschedule-1-description"  # its solution makes three calls, and then finishes
ASK = ("ask_user", {"question": "Are you sure?"})


def calling(*calls):
    functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in calls]
    return {"role": "assistant", "content": None, "tool_calls": [{"function": each} for each in functions]}


def test_openais_client_holds_each_conversation_in_process_and_over_a_server():
    with mock_provider(talker) as provider, run_server(TASKS) as server:
        model = openai.OpenAI(base_url=f"{provider.url}/v1", api_key="none")
        for source in (str(TASKS), toolgym.connect(server.url)):
            with ChatEnv(source) as env:
                for task in ("changed-mind", "confirm-first", "book-then-ask"):
                    messages, rewards = env.reset(task=task), []
                    for _ in range(10):
                        reply = model.chat.completions.create(model="mock", messages=messages, tools=env.tools)
                        step = env.step(reply.choices[0].message)
                        messages += [reply.choices[0].message, *step.messages]
                        rewards.append(step.reward)
                        if step.done:
                            break
                    assert (sum(rewards), rewards[-1], step.info["grade"]["passed"]) == (1, 1, True)


def test_each_call_gets_a_tool_message_and_a_reply_gets_the_users():
    env = ChatEnv(str(TASKS), tools=["events_list", "events_patch"])
    env.reset(task="changed-mind")
    assert [tool["function"]["name"] for tool in env.tools][:2] == ["events_list", "events_patch"]
    message = calling(FIND, FIND)
    message["tool_calls"][0]["id"] = "own"
    first, second = env.step(message).messages
    assert (first["role"], first["tool_call_id"], second["tool_call_id"]) == ("tool", "own", "call_2")
    env.step(calling(move(json.loads(first["content"])["items"][0]["id"], 25, 14)))
    step = env.step({"role": "assistant", "content": [{"type": "text", "text": "Moved. \ud83d"}]})
    assert (step.messages, step.done) == ([{"role": "user", "content": CHANGE_OF_MIND}], False)
    assert env.finish().info["grade"]["passed"] is False


@pytest.mark.parametrize(
    ("function", "error_type"),
    [
        ({"name": "events_list", "arguments": '{"calendarId": '}, "validation_error"),
        ({"name": "events_list", "arguments": ["primary"]}, "validation_error"),
        ({"name": "event_list"}, "unknown_tool"),
        ({}, "unknown_tool"),
    ],
)
def test_a_malformed_call_is_the_models_mistake_and_raises_nothing(function, error_type):
    env = ChatEnv()
    env.reset(seed=1)
    step = env.step({"tool_calls": [{"function": function}]})
    assert (json.loads(step.messages[0]["content"])["error_type"], step.done) == (error_type, False)


def test_the_operators_mistakes_raise():
    env = ChatEnv()
    with pytest.raises(toolgym.ToolgymError, match="Call `reset` first"):
        env.step({"content": "Done."})
    for wrong in ("Done.", env.reset(seed=1), {"role": "user", "content": "Done."}):
        with pytest.raises(toolgym.ToolgymError, match="one assistant message"):
            env.step(wrong)
    with pytest.raises(toolgym.ToolgymError, match="`tool_calls` takes a list"):
        env.step({"tool_calls": [None]})


def test_the_reward_is_paid_once_even_if_calls_follow_the_end():
    env = ChatEnv()
    env.reset(task=TASK)
    step = env.step(calling(*solution_of(TASK), FIND))
    assert (step.reward, step.done, len(step.messages)) == (1, True, 5)
    assert (env.step(calling(FIND)).reward, env.step({"content": "Done."}).reward, env.finish().reward) == (0, 0, 0)


def reward(calls, environment="calendar", task=TASK, **terms):
    env = ChatEnv(environment, **terms)
    env.reset(task=task)
    steps = [env.step({"content": call} if isinstance(call, str) else calling(call)) for call in calls]
    return sum(step.reward for step in (*steps, env.finish()))


def test_costs_lower_a_success_but_never_to_a_partial_reward_and_never_favour_giving_up():
    solution = solution_of(TASK)
    assert reward([ASK, FIND, *solution]) == 1
    assert reward(solution, step_cost=0.01) == pytest.approx(0.97)
    assert reward([FIND, ASK, ASK, *solution], step_cost=0.01, question_cost=0.1) == pytest.approx(0.76)
    assert reward([ASK, *solution], step_cost=1, question_cost=1) == pytest.approx(0.6)
    assert reward([FIND, ASK], step_cost=0.01, question_cost=0.1) == reward([], step_cost=0.01) == 0


def test_only_a_question_that_brings_nothing_new_is_needless():
    env = toolgym.make(TASKS)

    def played(*questions):
        env.reset(task="book-then-ask", question_cost=0.1)
        for question in questions:
            env.say(question) if isinstance(question, str) else env.call(*question)
        event = env.call(*book()).observation.tool_result["id"]
        env.say("Booked. Anything else?")
        env.call("events_patch", {"calendarId": "primary", "eventId": event, "location": "Calle Mayor 4"})
        env.say("Added.")
        return env.say("It ends at 13:00.").reward

    when = ("ask_user", {"question": "When is it?"})
    assert played("When is it?") == played(when) == 1
    assert played(when, when) == played(ASK, when) == played("Are you sure?", when) == pytest.approx(0.9)


@pytest.mark.parametrize("terms", [{"step_cost": -0.1}, {"question_cost": 2}, {"step_cost": float("nan")}])
def test_a_cost_outside_0_to_1_is_refused(terms):
    with pytest.raises(toolgym.ToolgymError, match=next(iter(terms))):
        toolgym.make().reset(seed=1, **terms)


def test_trls_adapter_warns_once_where_a_solution_would_be_cut_off(recwarn):
    for limit, words in ((None, ["is 512 by default"]), (1_000, ["is 1,000"]), (100_000, [])):
        recwarn.clear()
        factory = environment_factory(max_completion_length=limit)
        for _ in range(2):
            factory().reset(task=TASK)
        assert len(recwarn) == len(words)
        assert all(expected in str(warning.message) for expected, warning in zip(words, recwarn, strict=True))


def test_a_datasets_own_columns_are_still_ignored_where_there_are_no_skills():
    env, [row] = environment_factory(max_completion_length=100_000)(), rows([7])
    assert env.reset(**row, split="validation", level="easy") == env.reset(**row)
