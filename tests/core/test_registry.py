"""The method registry, and methods added from outside the package."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

from gda_core import SDA, AdaptationLoop, GraphClassifier, InputError, Parameter, ParameterError, load_dataset, registry
from gda_core.registry import (
    get_method_class,
    list_method_names,
    load_plugin,
    make_method,
    merge_dataset_settings,
    register_method,
    unregister_method,
)

PLUGIN_SOURCE = """
import numpy as np

from gda_core import SDA, Parameter, Update, register_method

FADE = Parameter("fade", "fade", "The factor on the weight of a cross-class edge.", 0.5, float, 0, 1, (0, 1))


@register_method("fading")
class Fading(SDA):
    title = "Fading"
    parameters = (*SDA.parameters, FADE)

    def __init__(self, *, n_neighbors=10, n_components=None, mu=0.1, alignment="rotation", fade=FADE.default):
        super().__init__(n_neighbors=n_neighbors, n_components=n_components, mu=mu, alignment=alignment)
        self.fade = fade

    def _steps(self, problem):
        def weights(side, state):
            graph = state.graph
            agree = state.predicted[graph.i] == state.predicted[graph.j]
            faded = np.where(agree, graph.w, self.fade * graph.w)
            return Update(graph, faded, agree.astype(float), length_weight=0, d_min=0, d_max=np.inf, w_min=0.05)

        steps = super()._steps(problem)
        steps.n_iterations, steps.weights = 5, weights
        return steps
"""


@pytest.fixture(autouse=True)
def isolated_registry(monkeypatch):
    monkeypatch.delenv("GDA_PLUGINS", raising=False)
    monkeypatch.setattr(registry, "_METHODS", dict(registry._METHODS))
    monkeypatch.setattr(registry, "_loaded_plugins", set())


@pytest.fixture
def plugin_path(tmp_path):
    path = tmp_path / "fading.py"
    path.write_text(PLUGIN_SOURCE)
    return path


def make_subclass(base=SDA, class_name="Custom", **attributes):
    return type(class_name, (base,), {"title": "Custom", **attributes})


def test_plugin_in_environment_variable_is_listed_fitted_and_pickled(plugin_path, monkeypatch):
    monkeypatch.setenv("GDA_PLUGINS", f"{plugin_path}{os.pathsep}{plugin_path}{os.pathsep}")
    assert list_method_names(has_history=True, is_negative_control=False)[-1] == "fading"
    task = load_dataset("moons", size=100).reveal(3)
    model = pickle.loads(pickle.dumps(make_method("fading", fade=0).fit(task.target, source=task.source)))
    initial, updated = (snapshot.target for snapshot in model.history_[:2])
    same_class = initial.predicted[initial.graph.i] == initial.predicted[initial.graph.j]
    assert not same_class.all()
    np.testing.assert_array_equal(updated.graph.w, initial.graph.w[same_class & (initial.graph.w >= 0.05)])


@pytest.mark.slow
def test_new_process_unpickles_plugin_method_after_first_lookup(plugin_path):
    load_plugin(plugin_path)
    script = "import gda_core, pickle, sys; gda_core.list_method_names(); print(pickle.load(sys.stdin.buffer))"
    output = subprocess.check_output(
        [sys.executable, "-c", script],
        input=pickle.dumps(make_method("fading", fade=0.25)),
        env=os.environ | {"GDA_PLUGINS": str(plugin_path)},
        timeout=120,
    )
    assert output.decode().strip() == "Fading(fade=0.25)"


def test_plugin_is_loaded_once(plugin_path):
    load_plugin(plugin_path)
    method_class = get_method_class("fading")
    load_plugin(plugin_path.parent / "." / plugin_path.name)
    assert get_method_class("fading") is method_class


def test_plugin_can_query_the_registry_while_loading(plugin_path, monkeypatch):
    plugin_path.write_text(PLUGIN_SOURCE + "\nimport gda_core\ngda_core.make_method('fading')\n")
    monkeypatch.setenv("GDA_PLUGINS", str(plugin_path))
    assert "fading" in list_method_names()


@pytest.mark.parametrize(("suffix", "cause"), [("1 / 0", "ZeroDivisionError"), ("def", "SyntaxError")])
def test_failed_plugin_is_named_and_leaves_the_registry_unchanged(plugin_path, suffix, cause):
    names = list_method_names()
    plugin_path.write_text(PLUGIN_SOURCE + suffix)
    with pytest.raises(InputError, match=rf"fading\.py failed to load: {cause}"):
        load_plugin(plugin_path)
    assert list_method_names() == names
    plugin_path.write_text(PLUGIN_SOURCE)
    load_plugin(plugin_path)
    assert list_method_names() == (*names, "fading")


def test_missing_plugin_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.py failed to load: FileNotFoundError"):
        load_plugin(tmp_path / "absent.py")


@pytest.mark.parametrize("name", ["", "My Method", "a,b", "all", SDA])
def test_invalid_name_is_rejected(name):
    with pytest.raises(InputError, match="name must consist of"):
        register_method(name)


@pytest.mark.parametrize(
    ("method_class", "message"),
    [
        (SDA(), "subclass of GraphClassifier"),
        (dict, "subclass of GraphClassifier"),
        (make_subclass(title=None), "title must be"),
        (make_subclass(title=SDA.title), "unique title"),
        (make_subclass(GraphClassifier), "must implement _solve"),
        (make_subclass(AdaptationLoop), "must implement _steps"),
        (make_subclass(parameters=("mu",)), "tuple of Parameter"),
        (make_subclass(parameters=(Parameter("decay", "Decay", "", 0.5),)), r"__init__ must take .*\(decay\)"),
        (make_subclass(parameters=(Parameter("mu", "Mu", "", 2.0, high=1),)), "mu must be a number of at most 1"),
    ],
)
def test_invalid_class_is_rejected(method_class, message):
    with pytest.raises(InputError, match=message):
        register_method("custom", method_class)
    assert "custom" not in list_method_names()


def test_only_a_redefinition_of_the_same_class_reuses_a_name():
    register_method("custom", make_subclass())
    redefined = register_method("custom", make_subclass())
    assert get_method_class("custom") is redefined
    for name in ("custom", "sda"):
        with pytest.raises(InputError, match="already registered"):
            register_method(name, make_subclass(class_name="Other", title="Other"))


def test_only_added_methods_can_be_unregistered():
    register_method("custom", make_subclass())
    unregister_method("custom")
    with pytest.raises(ParameterError, match="no method 'custom'"):
        get_method_class("custom")
    with pytest.raises(InputError, match="built in"):
        unregister_method("sda")


@pytest.mark.parametrize("name", list_method_names())
def test_built_in_method_passes_validation_and_has_consistent_flags(name):
    method_class = register_method(name, get_method_class(name))
    assert method_class.has_history == issubclass(method_class, AdaptationLoop)
    assert method_class.needs_features != method_class.supports_networks
    assert method_class.is_negative_control == (name == registry.SHUFFLED_SOURCE_METHOD)


def test_dataset_settings_apply_only_to_methods_that_use_them():
    dataset_settings = {"n_neighbors": 4, "max_iter": 7, "labels_per_class": 1}
    assert merge_dataset_settings("sda-dagl", dataset_settings, {"max_iter": 2}) == dataset_settings | {"max_iter": 2}
    assert merge_dataset_settings("graph-adapter", dataset_settings, {"max_iter": 2}) == {
        "labels_per_class": 1,
        "max_iter": 2,
    }


def test_misspelled_parameter_is_rejected():
    with pytest.raises(ParameterError, match=r"'n_neighbours'\. Did you mean 'n_neighbors'"):
        make_method("sda", n_neighbours=5)
    assert make_method("poisson", mu=1.0, labels_per_class=3, n_neighbors=5).n_neighbors == 5
