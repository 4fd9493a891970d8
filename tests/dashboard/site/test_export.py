"""What the static site writes, and what it refuses to overwrite."""

from itertools import islice

import numpy as np
import pytest

from gda_dashboard.cli.main import main
from gda_dashboard.lessons.reader import read_lessons
from gda_dashboard.lessons.text import render_html
from gda_dashboard.site.bundle import convert_formulas
from gda_dashboard.site.export import export_site
from gda_dashboard.site.grid import MAX_SELECTABLE_NODES, sample_nodes
from gda_dashboard.site.patches import make_page_patch
from gda_dashboard.site.recorder import Recorder


def test_unrelated_index_is_not_replaced(tmp_path, capsys):
    (tmp_path / "index.html").write_text("My home page")
    assert main(["site", str(tmp_path)]) == 2
    assert "is not a gda site" in capsys.readouterr().err
    assert (tmp_path / "index.html").read_text() == "My home page"


@pytest.mark.slow
def test_second_export_removes_the_earlier_bundles_only(tmp_path):
    (tmp_path / "lesson.toml").write_text('title = "T"\n[[step]]\ntitle = "S"\ntext = "Text"\n')
    (tmp_path / "gda-data").mkdir()
    for name in ("99.js", "mine.js"):
        (tmp_path / "gda-data" / name).write_text("")
    export_site(tmp_path, read_lessons([tmp_path]), {})
    assert {path.stem for path in (tmp_path / "gda-data").iterdir()} == {*"012", "links", "mine", "plotly", "widgets"}


@pytest.mark.slow
def test_inspector_step_has_a_page_for_each_selectable_node_and_none_for_a_label(tmp_path):
    (tmp_path / "lesson.toml").write_text(
        'title = "T"\nscene = { dataset = "moons", size = 60, method = "sda" }\n'
        '[[step]]\ntitle = "S"\ntext = "Text"\nplots = ["target", "inspector"]\n'
    )
    recorder = Recorder(read_lessons([tmp_path]), {})
    assert len(list(islice(recorder.iter_record(), 100))) < 100
    assert sum("selection=target" in link for link in recorder.page_ids) == MAX_SELECTABLE_NODES
    assert not any("labels=" in link for link in recorder.page_ids)


@pytest.mark.parametrize(
    "formula", [r"\text{<img src=x onerror=alert(1)>}", r"\href{javascript:alert(1)}{x}", r"\frac{"]
)
def test_formula_cannot_add_markup(formula):
    markup = convert_formulas(render_html(f"${formula}$", str))
    assert "<img" not in markup and "<mtext href" not in markup and "<mrow href" not in markup


def test_formula_becomes_mathml():
    assert "<msup><mi>x</mi><mn>2</mn></msup>" in convert_formulas(render_html("$x^2$", str))


def make_chart_node(shapes, y):
    return {"id": 0, "state": {"_frame": {"data": [{"y": y}], "layout": {"shapes": shapes}}}}


def test_patch_moves_a_cursor_but_does_not_replace_chart_data():
    base_node = make_chart_node([2], [0.5])
    assert make_page_patch(base_node, make_chart_node([5], [0.5])) == {
        0: {"_frame": {"layout": {"shapes": {"=": [5]}}}}
    }
    assert make_page_patch(base_node, make_chart_node([5], [0.7])) is None


def test_node_sample_is_spread_evenly_and_has_no_duplicate_position():
    line = np.arange(1000.0)[:, None]
    nodes = sample_nodes(line)
    assert len(nodes) == MAX_SELECTABLE_NODES and np.abs(line - nodes).min(axis=1).max() <= 1000 / len(nodes)
    assert sample_nodes(np.array([[0.0, 0], [0, 0], [1, 1]])) == [0, 2]
