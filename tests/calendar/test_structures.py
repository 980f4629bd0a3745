"""What holds a large calendar gives the same answers as what holds a small one."""

import os
import pickle
import random
import subprocess
import sys

import pytest

from tests.support.office import BEN, Office, at, guests, world_with
from toolgym.core import pauses
from toolgym.envs.calendar.files import world_events, world_file
from toolgym.envs.calendar.state import event_store, maps, sorted_run
from toolgym.envs.calendar.state.sorted_run import SortedRun


def longest_list(run):
    return max([len(run._parts), *(len(part) if type(part) is list else longest_list(part) for part in run._parts)])


@pytest.mark.parametrize("size", [0, 5, 300])
def test_a_run_stays_sorted_and_narrow_as_it_grows_and_empties_and_earlier_versions_stay_whole(monkeypatch, size):
    monkeypatch.setattr(sorted_run, "_WIDTH", 2)
    dice = random.Random(size)
    held = dict.fromkeys(dice.sample(range(400), size), "first")
    run, versions = SortedRun.of(held.items()), []
    for step, key in enumerate([*dice.choices(range(400), k=1_500), *dice.sample(range(400), 400), 7]):
        if 1_500 <= step < 1_900 or (step < 1_500 and dice.random() < 0.3):
            run, _ = run.splice((key,), None), held.pop(key, None)
        else:
            run, held[key] = run.splice((key,), (key, step)), step
        assert longest_list(run) <= 4
        versions.append((run, sorted(held.items())))
    for run, entries in versions:
        low, high = sorted(dice.choices(range(-5, 405), k=2))
        assert list(run.between((low,), (high,))) == [entry for entry in entries if low <= entry[0] < high]


def test_a_sharded_map_is_a_map_also_in_a_process_that_hashes_differently(monkeypatch):
    monkeypatch.setattr(maps, "MOST_UNSHARDED", 10)
    entries = {str(number): number for number in range(maps.MOST_UNSHARDED + 90)}
    first = maps.map_of(entries)
    second = first.insert("new", 1).insert("5", -5).discard("6").discard("absent")
    assert (type(first), dict(first), len(second), second.get("6")) == (maps.ShardedMap, entries, 100, None)
    assert dict(second) == {key: value for key, value in (entries | {"new": 1, "5": -5}).items() if key != "6"}
    program = "import pickle, sys; got = pickle.load(sys.stdin.buffer); print(sum(got[str(n)] for n in range(100)))"
    variables = os.environ | {"PYTHONHASHSEED": "12345"}
    assert (
        subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(first), env=variables) == b"4950\n"
    )


def test_a_world_answers_alike_when_every_structure_is_of_the_large_kind(monkeypatch):
    days = [f"2027-03-{day:02}" for day in random.Random(0).choices(range(1, 29), k=60)]
    events = [at(day=day) | {"summary": day, "attendees": guests(BEN)} for day in days]
    events.append(at(zone="UTC") | {"id": "series", "recurrence": ["RRULE:FREQ=DAILY;COUNT=20"]})

    def answers():
        monkeypatch.setattr(world_file, "_loaded", {})
        office = Office(world_with(ana={"events": events}))
        ana, token = office.ana, office.ben.events_list(calendarId="primary")["nextSyncToken"]
        ana.events_patch(calendarId="primary", eventId="series_20270303T100000Z", attendees=guests(BEN))
        seen = [ana.listed(singleEvents=True), ana.listed(orderBy="updated"), office.env.export("primary")]
        seen += [office.ben.listed(syncToken=token), ana.directory_search(), ana.calendars_list()]
        ana.calendars_clear(calendarId="primary")
        return [*seen, office.ben.listed(syncToken=token)]

    usual = answers()
    for module, name in ((maps, "MOST_UNSHARDED"), (event_store, "MOST_UNSHARDED"), (sorted_run, "_WIDTH")):
        monkeypatch.setattr(module, name, 2)
    for module in (pauses, world_events):
        monkeypatch.setattr(module, "PIECE", 3)
    assert (answers(), len(usual[3]), len(usual[-1])) == (usual, 1, 61)
