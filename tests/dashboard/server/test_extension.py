"""Which of Voila's URLs the Jupyter Server extension takes over."""

import shutil
from types import SimpleNamespace

from gda_dashboard.server import SERVER_DIRECTORY
from gda_dashboard.server.extension import DashboardNotebookMatcher


def test_only_copies_of_the_dashboard_notebook_match(tmp_path):
    (tmp_path / "my copy").mkdir()
    shutil.copy(SERVER_DIRECTORY / "app.ipynb", tmp_path / "my copy")
    (tmp_path / "app.ipynb").write_text("{}")
    matcher = DashboardNotebookMatcher("/user/ada/", str(tmp_path))
    for path, expected in {"my%20copy/app.ipynb": {}, "app.ipynb": None, "missing/app.ipynb": None}.items():
        assert matcher.match(SimpleNamespace(path=f"/user/ada/voila/render/{path}")) == expected
