"""Edge-case arrays and graphs, passed to every method."""

import re
import tracemalloc
import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pygsp
import pytest
import scipy.sparse as sp
import sklearn
from threadpoolctl import threadpool_info

from gda_core import SDA, SDADAGL, Domain, InputError, ParameterError
from gda_core.registry import get_method_class, list_method_names, make_method

METHODS = list_method_names()


def list_methods_with_parameters(*parameters):
    return [name for name in METHODS if set(parameters) <= {p.name for p in get_method_class(name).parameters}]


# The other methods run in the slow suite.
FAST_METHODS = {"sda-dagl", "graph-adapter", "poisson"}
every_method = pytest.mark.parametrize(
    "name", [name if name in FAST_METHODS else pytest.param(name, marks=pytest.mark.slow) for name in METHODS]
)
loop_methods = pytest.mark.parametrize("name", list_method_names(has_history=True))
network_methods = pytest.mark.parametrize("name", list_method_names(supports_networks=True))


def make_pixel_data(n, seed):
    """Return three overlapping classes whose features are integers from 0 to 255."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 3
    return np.round(np.clip(90 + 60 * np.eye(3, 6)[y] + rng.normal(0, 17, (n, 6)), 0, 255)), y


XS, YS = make_pixel_data(120, 0)
XT, TRUTH = make_pixel_data(90, 1)
YT = np.where(np.arange(90) < 9, TRUTH, -1)


def fit_method(name, Xt=XT, yt=YT, Xs=XS, ys=YS, **settings):
    return make_method(name, **settings).fit(Xt, yt, source=Domain(Xs, ys))


def assert_distributions(probabilities):
    assert np.isfinite(probabilities).all()
    assert (probabilities >= 0).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def make_barbell_domain(*others):
    graph = nx.disjoint_union_all([nx.barbell_graph(12, 0), *others])
    truth = np.where(np.arange(len(graph)) < 12, 0, 1)
    return Domain(graph=graph, y=np.where(np.isin(np.arange(len(graph)), [0, 1, 22, 23]), truth, -1)), truth


@every_method
@pytest.mark.parametrize("copies", [30, 90])
def test_identical_rows(name, copies):
    X = np.vstack([XT[: 90 - copies], np.tile(XT[-1], (copies, 1))])
    first, second = (fit_method(name, X, n_neighbors=5) for _ in range(2))
    assert_distributions(first.label_distributions_)
    np.testing.assert_array_equal(first.label_distributions_, second.label_distributions_)
    for snapshot in getattr(first, "history_", ()):
        assert not snapshot.target.weights.diagonal().any()
        assert np.isfinite(snapshot.target.graph.w).all()


@every_method
@pytest.mark.parametrize(
    "transform",
    [
        pytest.param(lambda X: X * 1e6, id="large"),
        pytest.param(lambda X: X * 1e-6, id="small"),
        pytest.param(lambda X: X + 1e6, id="shifted"),
        pytest.param(lambda X: X.astype(np.uint8), id="uint8"),
        pytest.param(lambda X: X.astype(np.float32), id="float32"),
        pytest.param(np.asfortranarray, id="column-major"),
        pytest.param(sp.csc_matrix, id="sparse"),
        pytest.param(lambda X: pd.DataFrame(X, columns=list("abcdef")), id="DataFrame"),
    ],
)
def test_predictions_are_invariant_to_scale_and_container(name, transform):
    model, expected = fit_method(name, transform(XT), Xs=transform(XS)), fit_method(name)
    np.testing.assert_array_equal(model.transduction_, expected.transduction_)
    np.testing.assert_array_equal(model.predict(transform(XS[:20])), expected.predict(XS[:20]))


@loop_methods
def test_columns_are_matched_by_name(name):
    source, target = (pd.DataFrame(X, columns=list("abcdef")) for X in (XS, XT))
    reordered = fit_method(name, target, Xs=source[list("cabfed")])
    np.testing.assert_allclose(reordered.label_distributions_, fit_method(name).label_distributions_, atol=1e-6)


@every_method
def test_target_row_order_does_not_matter(name):
    rng = np.random.default_rng(0)
    Xs, Xt = XS + rng.uniform(size=XS.shape), XT + rng.uniform(size=XT.shape)  # no ties
    order = rng.permutation(90)
    reordered = fit_method(name, Xt[order], YT[order], Xs)
    np.testing.assert_array_equal(reordered.transduction_, fit_method(name, Xt, YT, Xs).transduction_[order])


@loop_methods
def test_source_row_order_does_not_matter(name):
    rng = np.random.default_rng(0)
    Xs, order = XS + rng.uniform(size=XS.shape), rng.permutation(120)
    np.testing.assert_array_equal(
        fit_method(name, Xs=Xs[order], ys=YS[order]).transduction_, fit_method(name, Xs=Xs).transduction_
    )


@every_method
def test_distant_points_get_valid_probabilities(name):
    model = fit_method(name, np.vstack([XT[:-1], np.full(6, 1e9)]))
    assert_distributions(model.label_distributions_)
    assert_distributions(model.predict_proba(np.array([[1e12] * 6, [-1e30] * 6])))


@loop_methods
def test_an_outlier_does_not_affect_other_nodes(name):
    assert np.mean(fit_method(name, np.vstack([XT[:-1], np.full(6, 1e9)])).transduction_ == TRUTH) > 0.9


@network_methods
@pytest.mark.parametrize("settings", [{}, {"n_components": 3}])
def test_components_without_a_label_are_flagged(name, settings):
    target, _ = make_barbell_domain(nx.empty_graph(1), *[nx.cycle_graph(4)] * 5)
    model = make_method(name, **settings).fit(target, source=Domain(XS[YS < 2], YS[YS < 2]))
    assert_distributions(model.label_distributions_)
    np.testing.assert_array_equal(model.guesses_, np.arange(target.n_nodes) >= 24)


@pytest.mark.parametrize("name", [*list_method_names(has_history=True), "poisson", "label-spreading"])
def test_notes_advise_only_on_declared_parameters(name):
    X = np.vstack([XT, XT[:20] + 1e4])
    model = fit_method(name, X, np.r_[YT, np.full(20, -1)], Xs=XS[:, :4], n_neighbors=6)
    note = model.notes_[-1] if not model.has_history else next(note for note in model.notes_ if "label more" in note)
    assert note.startswith(f"{model.guesses_.sum()} of 110 target nodes are not connected to a labelled node. Increase")
    assert "n_neighbors (6)" in note
    assert set(re.findall(r"(\w+) \(", note)) <= set(model.get_params())


def test_a_disconnected_graph_is_reported_in_notes():
    model = fit_method("sda-dagl", d_min=0.5, d_max=1, w_min=0.9)
    assert_distributions(model.label_distributions_)
    assert model.guesses_.any()
    first, *others = model.notes_
    assert "target nodes" in first and "d_min (0.5)" in first and "w_min (0.9)" in first
    assert any("cannot reach a degree" in note for note in others)


@pytest.mark.slow
@loop_methods
def test_isolated_nodes_do_not_affect_default_predictions(name):
    target, truth = make_barbell_domain(nx.empty_graph(200))
    model = make_method(name).fit(target, source=target.with_labels(truth))
    np.testing.assert_array_equal(model.transduction_[:24], truth[:24])


@pytest.mark.parametrize(
    ("name", "parameter"),
    [
        (name, parameter_name)
        for parameter_name in ("n_neighbors", "n_components")
        for name in list_methods_with_parameters(parameter_name)
    ],
)
def test_sizes_are_clipped_to_the_data(name, parameter):
    model = fit_method(name, **{parameter: 500})
    assert_distributions(model.label_distributions_)
    assert model.settings_[parameter] <= 90
    assert any(parameter in note and "reduced" in note for note in model.notes_)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        (name, settings)
        for settings in ({"d_min": 7, "d_max": 6}, {"mu": 0}, {"mu": -1}, {"w_min": 1.5}, {"n_neighbors": 0})
        for name in list_methods_with_parameters(*settings)
    ],
)
def test_invalid_parameters_are_named(name, settings):
    parameter = next(iter(settings))
    with pytest.raises(ParameterError, match=rf"{parameter}\)? must be (a number|an integer)") as error_info:
        fit_method(name, **settings)
    assert error_info.value.parameter == parameter


@pytest.mark.parametrize("update", ["exact", "gradual"])
def test_infeasible_degree_bounds_minimize_the_violation(update):
    star = Domain(graph=nx.star_graph(20), y=[0, 1] + [-1] * 19)
    model = SDADAGL(d_min=1, d_max=2, max_iter=1, update=update).fit(star)
    update_record = model.history_[1].target.update
    degrees = update_record.before.sum_at_nodes(update_record.weights)
    assert np.maximum(1 - degrees, 0).sum() + np.maximum(degrees - 2, 0).sum() == pytest.approx(18, abs=0.01)
    np.testing.assert_array_equal(update_record.infeasible, np.flatnonzero((degrees < 0.999) | (degrees > 2.001)))
    assert any("cannot reach a degree" in note for note in model.notes_)


@pytest.mark.slow
@every_method
def test_sparse_features_are_never_made_dense(name):
    def pad_with_zero_columns(X):
        return sp.hstack([sp.csr_array(X), sp.csr_array((len(X), 400_000))], format="csr")

    fit_method(name, sp.csr_array(XT), Xs=sp.csr_array(XS))  # compiling and importing take memory too
    tracemalloc.start()
    model = fit_method(name, pad_with_zero_columns(XT), Xs=pad_with_zero_columns(XS))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 90 * 400_000 * 8 / 3
    assert_distributions(model.label_distributions_)


@every_method
@pytest.mark.parametrize("container", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_missing_features_are_located(name, container, value):
    X = XT.copy()
    X[17, 4] = value
    with pytest.raises(InputError, match="row 17, column 4"):
        fit_method(name, container(X))


def test_invalid_columns_are_named():
    with pytest.raises(InputError, match="row 2, column 'b', 'inf' is not a finite number"):
        SDA().fit(pd.DataFrame({"a": [1.5, 2.5], "b": [1, np.inf]}), [0, 1])


@every_method
@pytest.mark.parametrize(
    ("classes", "unknown", "container"),
    [
        (["ant", "bee", "cat"], None, list),
        (["ant", "bee", "cat"], np.nan, pd.Series),
        (["ant", "bee", "cat"], " ", np.array),
        (["ant", "bee", "cat"], -1, np.array),
        (["ant", "bee", "cat"], None, pd.Categorical),
        (["-1", "0", "1"], None, list),
        ([1, 2, 3], -1, np.array),
        ([2, 7, 40], np.nan, np.array),
        ([2, 7, 40], None, lambda y: pd.Series(y, dtype="Int64")),
    ],
)
def test_predictions_use_the_input_class_names(name, classes, unknown, container):
    ys, yt = (container([[*classes, unknown][code] for code in y]) for y in (YS, YT))
    model = fit_method(name, yt=yt, ys=ys)
    assert list(model.classes_) == classes
    assert list(model.transduction_) == [classes[code] for code in fit_method(name).transduction_]


@every_method
def test_a_class_with_no_target_label_stays_and_is_flagged(name):
    model = fit_method(name, yt=np.where(YT == 2, -1, YT))
    assert list(model.classes_) == [0, 1, 2]
    assert list(model.unlabelled_classes_) == [2]
    assert any("no label of class 2" in note for note in model.notes_)
    assert_distributions(model.label_distributions_)
    if name == "graph-adapter":
        assert np.mean(model.transduction_[TRUTH == 2] == 2) > 0.8


@every_method
@pytest.mark.parametrize(
    ("labels", "cause"),
    [({"ys": np.where(YS == 2, -1, YS)}, "class 2"), ({"yt": np.full(90, -1)}, "no labels")],
)
def test_missing_labels_give_a_result_or_name_the_cause(name, labels, cause):
    try:
        model = fit_method(name, **labels)
    except InputError as error:
        assert cause in str(error)
    else:
        assert_distributions(model.label_distributions_)
        assert list(model.classes_) == [0, 1, 2]


@every_method
@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ({"ys": np.zeros(120), "yt": np.minimum(YT, 0)}, "only one class"),
        ({"ys": np.where(YS, 1, -1), "yt": np.where(YT > 0, 1, -1)}, "-1 marks an unknown"),
        ({"ys": np.full(120, -1)}, "source has no labels"),
        ({"ys": np.array(list("abc"))[YS]}, "mix text"),
        ({"yt": YT[:-1]}, "90 nodes but 89 labels"),
        ({"ys": YS + 0.5}, "integers"),
    ],
)
def test_unusable_labels_name_the_cause(name, labels, cause):
    with pytest.raises(InputError, match=cause):
        fit_method(name, **labels)


@every_method
def test_domains_with_different_features(name):
    if name in list_method_names(needs_shared_features=False):
        assert_distributions(fit_method(name, Xs=XS[:, :4]).label_distributions_)
    else:
        with pytest.raises(InputError, match="features"):
            fit_method(name, Xs=XS[:, :4])


@every_method
def test_a_network_with_no_features(name):
    target, truth = make_barbell_domain()
    model, source = make_method(name), target.with_labels(truth)
    if name in list_method_names(supports_networks=True):
        np.testing.assert_array_equal(model.fit(target, source=source).transduction_[[0, 23]], [0, 1])
        with pytest.raises(InputError, match="no features"):
            model.predict(XT)
    else:
        with pytest.raises(InputError, match="features"):
            model.fit(target, source=source)


def test_weight_matrices_are_made_undirected_and_loop_free():
    rows, columns, weights = [0, 1, 1, 1, 2, 3], [1, 0, 2, 2, 2, 0], [0.2, 0.6, 0.5, 0.5, 1, 0.1]
    expected = np.zeros((4, 4))
    expected[[0, 1, 0], [1, 2, 3]] = 0.6, 0.5, 0.1
    expected += expected.T
    multigraph = nx.empty_graph(4, nx.MultiDiGraph)
    multigraph.add_weighted_edges_from(zip(rows, columns, weights, strict=True))
    for graph in (sp.coo_array((weights, (rows, columns))).copy(), multigraph, pygsp.graphs.Graph(expected)):
        if sp.issparse(graph):
            graph.resize(4, 4)
        np.testing.assert_array_equal(Domain(graph=graph).graph.to_matrix().toarray(), expected)


def test_networkx_nodes_keep_their_names():
    domain = Domain(graph=nx.Graph([("x", "y"), ("y", "z")]), y={"z": "far", "x": "near"})
    assert (list(domain.ids), list(domain.y)) == (["x", "y", "z"], ["near", None, "far"])


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [([[0, -1], [-1, 0]], "negative"), ([[0, np.nan], [1, 0]], "NaN"), (np.ones((2, 3)), "square"), ("x", "square")],
)
def test_invalid_weight_matrices_are_rejected(matrix, cause):
    with pytest.raises(InputError, match=cause):
        Domain(graph=matrix)


@every_method
def test_fit_does_not_modify_arguments_or_global_state(name):
    def get_global_state():
        threads = {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}
        return sklearn.get_config(), np.random.get_state()[1].tolist(), np.geterr(), list(warnings.filters), threads

    fit_method(name)  # loads the method's libraries, which add thread pools
    arrays, before = [array.copy() for array in (XT, YT, XS, YS)], get_global_state()
    fit_method(name, *arrays)
    assert get_global_state() == before
    for array, original in zip(arrays, (XT, YT, XS, YS), strict=True):
        np.testing.assert_array_equal(array, original)
        assert array.flags.writeable


def test_a_domain_is_not_changed_through_the_callers_array():
    X = XT.copy()
    domain = Domain(X, YT)
    X[:] = 0
    np.testing.assert_array_equal(
        SDA().fit(domain, source=Domain(XS, YS)).transduction_, fit_method("sda").transduction_
    )
