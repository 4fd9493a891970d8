"""joblib workers and a Dask cluster give the same table as a single process."""

import os
import socket
import threading

import pandas as pd
import pytest

from gda_core import InputError
from gda_core.baselines import PoissonLearning
from gda_core.registry import load_plugin, unregister_method
from gda_core.sweep import Sweep, runner
from gda_dashboard.cli.main import main

pytestmark = pytest.mark.slow


def make_mixed_sweep():
    vary = {"noise": [0.1, 0.25], "target_fraction": [0.5, 1]}
    return Sweep("moons", ["sda-dagl", "graph-adapter", "geodesic-flow"], vary, settings={"size": 80}, draws=2)


def make_crashing_sweep():
    class Crashing(PoissonLearning):
        def _solve(self, problem):
            if self.n_neighbors == 5:
                os._exit(1)
            return super()._solve(problem)

    return Sweep("moons", {"crashing": Crashing()}, {"n_neighbors": [4, 5, 6, 7]}, settings={"size": 40}, draws=1)


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as local_cluster:
        yield local_cluster


@pytest.fixture(scope="module", autouse=True)
def worker_cleanup():
    yield
    from joblib.externals.loky import get_reusable_executor

    get_reusable_executor().shutdown(kill_workers=True)


def test_local_workers_give_the_same_table():
    pd.testing.assert_frame_equal(make_mixed_sweep().run(n_jobs=2), make_mixed_sweep().run(), check_exact=True)


def test_worker_crash_fails_only_its_own_trial():
    table = make_crashing_sweep().run(n_jobs=2)
    assert table.status.tolist() == ["ok", "failed", "ok", "ok"] and "worker process terminated" in table.message[1]


def test_cluster_gives_the_same_table(cluster):
    initial_task_count = cluster.scheduler.n_tasks
    table = make_mixed_sweep().run(scheduler=cluster.scheduler_address)
    pd.testing.assert_frame_equal(table, make_mixed_sweep().run(), check_exact=True)
    assert (table.status == "ok").all() and cluster.scheduler.n_tasks > initial_task_count


def test_command_writes_the_same_file_from_a_cluster(cluster, tmp_path):
    arguments = ["sweep", "--dataset", "moons", "--set", "size=80", "--vary", "n_neighbors=4,8", "--draws", "2", "-q"]
    assert main([*arguments, "--jobs", "1", "--out", str(tmp_path / "local.csv")]) == 0
    assert main([*arguments, "--scheduler", cluster.scheduler_address, "--out", str(tmp_path / "cluster.csv")]) == 0
    assert (tmp_path / "local.csv").read_bytes() == (tmp_path / "cluster.csv").read_bytes()


def test_unreachable_scheduler_raises_an_input_error(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(runner, "CONNECT_TIMEOUT_SECONDS", 1)
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="Cannot connect to a Dask scheduler at"):
            make_mixed_sweep().run(scheduler=f"tcp://127.0.0.1:{unlistening_socket.getsockname()[1]}")


def test_cluster_workers_need_no_plugin_file(cluster, tmp_path):
    path = tmp_path / "variant.py"
    path.write_text(
        "from gda_core import SDA, register_method\n"
        "@register_method('cluster-variant')\n"
        "class Variant(SDA):\n"
        "    title = 'Cluster variant'\n"
    )
    load_plugin(path)
    path.unlink()
    try:
        sweep = Sweep("moons", ["cluster-variant", "sda"], settings={"size": 40}, draws=2)
        errors = sweep.run(scheduler=cluster.scheduler_address).error.tolist()
    finally:
        unregister_method("cluster-variant")
    assert errors[:2] == errors[2:]


def test_unpicklable_estimator_raises_an_input_error():
    class Locked(PoissonLearning):
        lock = threading.Lock()

    with pytest.raises(InputError, match=r"Locked cannot be sent to a worker process.*n_jobs=1"):
        Sweep("moons", {"locked": Locked()}, draws=2).run(n_jobs=2)
