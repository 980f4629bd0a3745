from tests.support.gate import fingerprints


def test_a_task_outlasts_an_added_one_but_not_a_change_of_the_fixture(bench):
    first, second = ({"id": name, "request": "Count.", "checks": [{"answer": {"number": 2}}]} for name in "ab")
    before = fingerprints(bench.write(tasks=[first]))
    assert fingerprints(bench.write(tasks=[second, first]))["a"] == before["a"]
    (bench.fixture / "todo.txt").write_text("bread\n")
    assert fingerprints(bench.write(tasks=[first]))["a"] != before["a"]
