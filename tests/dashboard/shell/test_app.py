"""The assembled page, without a browser."""

import pytest

from gda_core import SDA, Parameter, register_method, unregister_method
from gda_core.datasets import DATASETS
from gda_dashboard import Dashboard
from gda_dashboard.model.links import write_link
from gda_dashboard.model.state import State
from gda_dashboard.panel import Panel
from gda_dashboard.widgets.controls import SettingControl
from gda_dashboard.widgets.plot import Plot


class CustomMethod(SDA):
    title = "Custom method"
    parameters = (
        *SDA.parameters,
        Parameter("strength", "Strength", "A number without an upper bound.", 7.0, float, 5),
        Parameter("variant", "Variant", "A choice.", "a", str, choices=("a", "b")),
        Parameter("tag", "Tag", "Free text.", "", str),
        Parameter("d_max", "Maximum degree", "One degree bound without the other.", 3.0, float, 0, 10),
    )

    def __init__(
        self,
        strength=7.0,
        variant="a",
        tag="",
        d_max=3.0,
        n_neighbors=10,
        n_components=None,
        mu=0.1,
        alignment="rotation",
    ):
        super().__init__(n_neighbors=n_neighbors, n_components=n_components, mu=mu, alignment=alignment)
        self.strength, self.variant, self.tag, self.d_max = strength, variant, tag, d_max


@pytest.fixture
def custom_method():
    register_method("custom", CustomMethod)
    yield "custom"
    unregister_method("custom")


def iter_descendants(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from iter_descendants(child)


def find_controls(app):
    return {widget.name: widget for widget in iter_descendants(app) if isinstance(widget, SettingControl)}


@pytest.mark.slow
def test_registered_method_is_in_the_menu_with_a_control_for_each_parameter(custom_method):
    app = Dashboard()
    menu = find_controls(app)["method"]
    assert [custom_method, "Custom method"] in menu._view["input"]["options"]
    assert "shuffled-source" not in menu.parameter.choices
    menu.enter_text(custom_method)
    app._sidebar._more_button.click()
    controls = find_controls(app)
    for parameter in CustomMethod.parameters:
        assert controls[parameter.name].parameter == parameter
        assert app._sidebar.has_visible_control(parameter.name)
    for name, text in {"strength": "9", "variant": "b", "tag": "x", "d_max": "4"}.items():
        controls[name].enter_text(text)
    app.state.wait()
    model = app.state.run.model
    assert (type(model), model.strength, model.variant, model.tag, model.d_max) == (CustomMethod, 9, "b", "x", 4)

    reopened = State()
    reopened.open_link(write_link(app.state.settings))
    reopened.wait()
    assert reopened.run.model.get_params() == model.get_params()


def apply_and_wait(state, **changes):
    state.apply(changes)
    state.wait()
    return state.run


@pytest.mark.slow
def test_hidden_tabs_are_drawn_only_when_shown(monkeypatch):
    app, updated_plots = Dashboard(), []
    for tab in ("fourier", "edges", "theory", "kernels", "explore"):
        apply_and_wait(app.state, tab=tab)
    show = Plot.show
    monkeypatch.setattr(Plot, "show", lambda plot, figure: (updated_plots.append(plot), show(plot, figure)))
    apply_and_wait(app.state, mu=5, iteration=3)
    assert updated_plots and set(updated_plots) <= set(iter_descendants(app.tabs["explore"]))
    apply_and_wait(app.state, tab="edges")
    assert "after iteration 3" in app.tabs["edges"].embed("matrix-after").plot.figure["layout"]["title"]["text"]


@pytest.mark.slow
@pytest.mark.parametrize("dataset", DATASETS)
def test_every_tab_draws_with_every_method(dataset, caplog):
    if DATASETS[dataset].missing and DATASETS[dataset].missing():
        pytest.skip(f"GDA_DATA doesn't hold {dataset}")
    app = Dashboard()
    apply_and_wait(app.state, dataset=dataset, selection="target:1:2")
    for method in app.state.parameters["method"].choices:
        for tab in ("explore", "fourier", "edges", "compare", "theory", "kernels", "draw", "my-data", "export"):
            run = apply_and_wait(app.state, method=method, tab=tab)
            assert (run.method, app.state.last_error) == (method, None)
            panels = [panel for panel in iter_descendants(app.tabs[tab]) if isinstance(panel, Panel) and panel.visible]
            assert not [panel.name for panel in panels if panel._draw_failed], (method, tab)
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
