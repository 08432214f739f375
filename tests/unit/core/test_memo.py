import numpy as np

from gaitprivacy.core import memo
from gaitprivacy.core.memo import remembered, remembering


def counted():
    calls = []

    @remembered
    def doubled(values):
        calls.append(values)
        return 2 * values

    return doubled, calls


def test_equal_arguments_are_computed_once_and_only_within_a_job():
    doubled, calls = counted()
    with remembering():
        assert [doubled(np.array([n])).item() for n in (1, 2, 1, 2)] == [2, 4, 2, 4]
    assert len(calls) == 2
    with remembering():
        doubled(np.array([1]))
    doubled(np.array([1]))
    doubled(np.array([1]))
    assert len(calls) == 5


def test_no_caller_can_spoil_what_another_gets():
    doubled, _ = counted()
    with remembering():
        for _ in range(3):
            result = doubled(np.ones(3))
            assert list(result) == [2, 2, 2]
            result[:] = 0


def test_what_was_used_longest_ago_gives_way(monkeypatch):
    monkeypatch.setattr(memo, "MOST_BYTES", 20_000)  # two results
    doubled, calls = counted()
    with remembering():
        for value in (1, 2, 1, 3, 1, 2):
            doubled(np.full(1000, value))
    assert [own[0] for own in calls] == [1, 2, 3, 2]
