"""Limits on thread pools."""

import threading

import pytest
from threadpoolctl import threadpool_limits

from gda_core._utils.threads import _get_blas_controller, _get_core_count, limit_threads, map_in_threads


def test_limit_sets_the_pool_size_and_is_restored():
    barrier = threading.Barrier(3, timeout=60)
    with limit_threads(3):
        with limit_threads(1):
            assert set(map_in_threads(lambda _: threading.get_ident(), range(4))) == {threading.get_ident()}
        assert sorted(map_in_threads(lambda _: barrier.wait(), range(3))) == [0, 1, 2]


def test_results_keep_their_order_and_the_callers_core_count():
    with limit_threads(4):
        assert map_in_threads(lambda item: (item, _get_core_count()), range(2)) == [(0, 2), (1, 2)]
        assert map_in_threads(lambda item: item**2, range(100)) == [item**2 for item in range(100)]
        assert _get_core_count() == 4


@pytest.mark.parametrize("fails_in_caller", [True, False])
def test_an_error_in_any_thread_propagates(fails_in_caller):
    barrier, caller = threading.Barrier(2, timeout=60), threading.get_ident()

    def fail_in_one_thread(_item):
        barrier.wait()
        if (threading.get_ident() == caller) == fails_in_caller:
            raise ValueError("expected")

    with limit_threads(2), pytest.raises(ValueError, match="expected"):
        map_in_threads(fail_in_one_thread, range(2))


def test_blas_limit_is_restored():
    with threadpool_limits(2, user_api="blas"):
        expected = [library["num_threads"] for library in _get_blas_controller().info()]
        with limit_threads(None):
            assert {library["num_threads"] for library in _get_blas_controller().info()} == {1}
        assert [library["num_threads"] for library in _get_blas_controller().info()] == expected
