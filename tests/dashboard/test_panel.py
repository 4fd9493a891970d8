import pytest

from gda_dashboard.model.panel_names import PLOT_NAMES, TABS
from gda_dashboard.model.state import State
from gda_dashboard.panel import Panel
from gda_dashboard.tabs import PANELS, make_panel


def test_every_tab_and_plot_name_is_a_registered_panel():
    assert {*TABS, *PLOT_NAMES} <= PANELS.keys()
    state = State()
    assert [make_panel(name, state).name for name in PANELS] == list(PANELS)


def test_embedding_requires_a_panel_factory():
    state = State()
    assert Panel(state, panel_factory=make_panel).embed("error").name == "error"
    with pytest.raises(RuntimeError, match="panel_factory"):
        Panel(state).embed("error")
