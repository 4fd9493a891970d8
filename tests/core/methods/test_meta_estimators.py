"""Pipelines, searches and stacked domains give the right answer or an error."""

import numpy as np
import pytest
import sklearn
from sklearn.decomposition import PCA
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from gda_core import SDA, Domain, InputError, ParameterError, list_method_names, make_method
from gda_core.model_selection import TargetKFold, TargetScorer

TRUTH = np.arange(120) % 3
SAMPLE_DOMAIN = np.where(np.arange(120) % 2, 1, -1)
IN_TARGET = SAMPLE_DOMAIN < 0
# In the source, each class is where the next class is in the target, so scoring a source row gives an error.
X = 9 * np.eye(3)[np.where(IN_TARGET, TRUTH, (TRUTH + 1) % 3)] + np.random.default_rng(0).normal(size=(120, 3))
Y = np.where(IN_TARGET & (np.arange(120) >= 60), -1, TRUTH)
SOURCE = Domain(X[~IN_TARGET], Y[~IN_TARGET])
FOLDS = KFold(3, shuffle=True, random_state=0)


@pytest.fixture(autouse=True)
def disable_metadata_routing():
    """Undo the global setting that importing skada makes."""
    with sklearn.config_context(enable_metadata_routing=False):
        yield


def search_grid(**options):
    return GridSearchCV(SDA(), {"n_neighbors": [5, 8]}, **options).fit(X, Y, sample_domain=SAMPLE_DOMAIN)


def test_pipeline_rejects_a_source_that_it_would_not_transform():
    for fit in (make_pipeline(PCA(), SDA()).fit, make_pipeline(PCA(), SDA()).fit_predict):
        with pytest.raises(InputError, match=r"steps \(pca\) to X but not to source"):
            fit(X[IN_TARGET], Y[IN_TARGET], sda__source=SOURCE)
    model = make_pipeline("passthrough", SDA()).fit(X[IN_TARGET], Y[IN_TARGET], sda__source=SOURCE)
    np.testing.assert_array_equal(model[-1].transduction_, TRUTH[IN_TARGET])


def test_stacked_rows_are_predicted_in_their_own_domain():
    pipeline = make_pipeline(PCA(), SDA())
    np.testing.assert_array_equal(pipeline.fit_predict(X, Y, sda__sample_domain=SAMPLE_DOMAIN), TRUTH)
    np.testing.assert_array_equal(pipeline.predict(X, sample_domain=SAMPLE_DOMAIN), TRUTH)
    model = SDA().fit(X, Y, sample_domain=SAMPLE_DOMAIN)
    assert model.score(X, np.where(IN_TARGET, TRUTH, 0), sample_domain=SAMPLE_DOMAIN) == 1
    np.testing.assert_array_equal(SDA().fit_predict(X[IN_TARGET], Y[IN_TARGET], source=SOURCE), TRUTH[IN_TARGET])


@pytest.mark.parametrize("scoring", [None, "accuracy", TargetScorer(balanced_accuracy_score)])
def test_search_scores_only_labelled_target_rows(scoring):
    search = search_grid(cv=TargetKFold(3, sample_domain=SAMPLE_DOMAIN), scoring=scoring)
    assert search.cv_results_["mean_test_score"].tolist() == [1, 1]


@pytest.mark.parametrize("options", [{"cv": FOLDS}, {"cv": FOLDS, "scoring": TargetScorer()}, {"cv": TargetKFold(3)}])
def test_search_with_metadata_routing(options):
    with sklearn.config_context(enable_metadata_routing=True):
        assert search_grid(**options).cv_results_["mean_test_score"].tolist() == [1, 1]


@pytest.mark.parametrize("n_jobs", [None, pytest.param(2, marks=pytest.mark.slow)])
def test_search_rejects_source_rows_in_a_test_fold(n_jobs):
    with pytest.raises(ValueError, match="test fold has source rows"):
        search_grid(cv=FOLDS, n_jobs=n_jobs)


def test_metric_scorer_rejects_unlabelled_rows():
    arguments = {"X": X[IN_TARGET], "y": Y[IN_TARGET], "cv": FOLDS, "params": {"source": SOURCE}}
    with pytest.raises(ValueError, match="test fold has unlabelled rows"):
        cross_val_score(SDA(), scoring="accuracy", **arguments)
    assert cross_val_score(SDA(), **arguments).tolist() == [1, 1, 1]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("n_jobs", [None, pytest.param(2, marks=pytest.mark.slow)])
def test_search_with_some_rejected_folds_has_no_best_candidate(n_jobs):
    order = np.argsort(IN_TARGET, kind="stable")  # the last test fold has only target rows
    search = GridSearchCV(SDA(), {"n_neighbors": [5, 8]}, cv=KFold(3), n_jobs=n_jobs)
    with pytest.raises(InputError, match="best_params_ is arbitrary"):
        search.fit(X[order], Y[order], sample_domain=SAMPLE_DOMAIN[order])
    search.set_params(cv=TargetKFold(3, sample_domain=SAMPLE_DOMAIN))
    assert search.fit(X, Y, sample_domain=SAMPLE_DOMAIN).best_score_ == 1


@pytest.mark.slow
def test_guards_apply_in_worker_processes():
    with pytest.raises(ValueError, match="test fold has source rows"):
        cross_val_score(SDA(), X, Y, cv=FOLDS, params={"sample_domain": SAMPLE_DOMAIN}, n_jobs=2)
    with pytest.raises(ValueError, match="not to source"):
        pipeline = make_pipeline(PCA(), SDA())
        cross_val_score(pipeline, X[IN_TARGET], Y[IN_TARGET], cv=FOLDS, params={"sda__source": SOURCE}, n_jobs=2)


def test_metric_scorer_rejects_text_markers():
    names = np.array(["ash", "elm", "oak", "Unknown"])
    parameters = {"source": Domain(SOURCE.X, names[SOURCE.y])}
    with pytest.raises(ValueError, match="test fold has unlabelled rows"):
        cross_val_score(SDA(), X[IN_TARGET], names[Y[IN_TARGET]], cv=FOLDS, scoring="accuracy", params=parameters)


def test_score_skips_the_source_rows_of_the_stacked_fit():
    assert make_pipeline(PCA(), SDA()).fit(X, Y, sda__sample_domain=SAMPLE_DOMAIN).score(X, Y) == 1
    model = SDA().fit(X, Y, sample_domain=SAMPLE_DOMAIN)
    assert model.score(X + 0.1, TRUTH) == 0.5  # other rows all belong to the target
    arguments = {"cv": TargetKFold(3, sample_domain=SAMPLE_DOMAIN), "params": {"sample_domain": SAMPLE_DOMAIN}}
    assert cross_validate(SDA(), X, Y, return_train_score=True, **arguments)["train_score"].tolist() == [1, 1, 1]
    with pytest.raises(ValueError, match="train fold has source rows"):
        cross_validate(SDA(), X, Y, return_train_score=True, scoring=TargetScorer(), **arguments)


def test_pipeline_search_with_metadata_routing():
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(make_pipeline(PCA(), SDA()), {"sda__n_neighbors": [5]}, cv=FOLDS)
        assert search.fit(X, Y, sample_domain=SAMPLE_DOMAIN).best_score_ == 1


def test_target_folds_accept_real_labels():
    y = np.where(Y < 0, np.nan, Y + 0.5)
    test_folds = [test for _, test in TargetKFold(3, sample_domain=SAMPLE_DOMAIN).split(X, y)]
    assert sorted(np.concatenate(test_folds)) == list(range(0, 60, 2))


def test_target_folds_partition_the_target_labels():
    splits = list(TargetKFold(5, sample_domain=SAMPLE_DOMAIN).split(X, Y))
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(0, 60, 2))
    assert all(np.bincount(Y[test]).tolist() == [2, 2, 2] and len(train) == 114 for train, test in splits)
    with pytest.raises(InputError, match="only 30 target labels"):
        list(TargetKFold(31, sample_domain=SAMPLE_DOMAIN).split(X, Y))


@pytest.mark.slow
def test_skada_pipeline():
    skada = pytest.importorskip("skada")
    X_shared = 9 * np.eye(3)[TRUTH] + np.random.default_rng(0).normal(size=(120, 3))
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = skada.make_da_pipeline(PCA(), make_method("source-svm")).fit(
            X_shared, Y, sample_domain=SAMPLE_DOMAIN
        )
        predicted = pipeline.predict(X_shared[IN_TARGET], sample_domain=SAMPLE_DOMAIN[IN_TARGET])
    np.testing.assert_array_equal(predicted, TRUTH[IN_TARGET])


@pytest.mark.parametrize("name", list_method_names())
def test_every_method_takes_n_jobs(name):
    assert sklearn.clone(make_method(name, n_jobs=1)).get_params()["n_jobs"] == 1
    with pytest.raises(ParameterError, match="n_jobs must be"):
        make_method(name, n_jobs=0).fit(X, Y)


BASELINES = [
    model for name in list_method_names() if "baselines" in type(model := make_method(name, max_iter=1)).__module__
]


@pytest.mark.slow
@parametrize_with_checks(
    BASELINES,
    expected_failed_checks=lambda _: {"check_classifiers_classes": "It uses -1 as a class, which here means unknown."},
)
def test_baselines_pass_scikit_learn_checks(estimator, check):
    check(estimator)
