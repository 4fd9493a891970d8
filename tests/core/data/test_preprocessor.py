"""Matching, imputation, encoding and scaling, through `fit` and through `read_task`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from gda_core import Domain, InputError, ParameterError, Preprocessor, Task, make_method, read_task
from gda_core.data.names import match_column_names

CLASSES = np.array(["ash", "elm", "oak"], object)
COLUMNS = ["leaf", "bark", "root", "seed", "sap"]


def make_frame(row_count, seed):
    y = np.arange(row_count) % 3
    X = 6 * np.eye(3, 5)[y] + np.random.default_rng(seed).normal(size=(row_count, 5))
    return pd.DataFrame(X.round(3), columns=COLUMNS), CLASSES[y]


SOURCE, Y_SOURCE = make_frame(60, 0)
TARGET, TRUTH = make_frame(45, 1)
COLORS = np.random.default_rng(2).choice(["red", "green", "blue"], 105).astype(object)


def fit_model(target=TARGET, source=SOURCE, y=None, y_source=Y_SOURCE, method="source-svm"):
    return make_method(method).fit(target, y, source=Domain(source, y_source))


@pytest.fixture(params=["frames", "files"])
def preprocess(request, save_file):
    """Return the preprocessed source and target, and the report, by either interface."""

    def preprocess_frames(source, target, **options):
        preprocessor = Preprocessor(**options)
        target, source = preprocessor.fit_transform(Domain(target), Domain(source, Y_SOURCE))
        return source, target, "\n".join(preprocessor.notes_)

    def preprocess_files(source, target, **options):
        task = read_task(save_file("s.csv", source.assign(label=Y_SOURCE)), save_file("t.csv", target), **options)
        return task.source, task.target, task.describe()

    return preprocess_frames if request.param == "frames" else preprocess_files


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (["Petal Length (cm)", "T"], ["t", "petal.length_cm"], {"Petal Length (cm)": "petal.length_cm", "T": "t"}),
        (["t", "T"], ["T", "t"], {"t": "t", "T": "T"}),
        (["CD4+", "f1_1", "n", "a-"], ["CD4-", "f11", "n%", "a"], {}),
        (["a b", "a_b"], ["ab"], {}),
    ],
)
def test_names_match_up_to_case_and_punctuation(source, target, expected):
    assert match_column_names(source, target) == expected


def test_partly_shared_columns_are_used(preprocess):
    renamed = TARGET[["root", "sap", "leaf", "bark"]].rename(columns={"leaf": "Leaf"}).assign(girth=TARGET["seed"])
    source, target, report = preprocess(SOURCE, renamed)
    np.testing.assert_array_equal(source.X, SOURCE.drop(columns="seed"))
    np.testing.assert_array_equal(target.X, TARGET.drop(columns="seed"))
    assert "'seed' (not in the target)" in report and "'girth' (not in the source)" in report
    assert preprocess(SOURCE, renamed, unshared_columns="keep")[1].X.shape[1] == 5


def test_unrelated_columns_are_not_paired_by_position(preprocess):
    source, target, report = preprocess(SOURCE, TARGET.add_prefix("probe_"))
    assert "each keeps its own" in report
    with pytest.raises(InputError, match="different names"):
        make_method("source-svm").fit(target, source=source)


def test_labelled_target_keeps_its_features_if_few_are_shared():
    target = TARGET.rename(columns={name: f"probe {name}" for name in COLUMNS[:4]})
    model = fit_model(target, y=np.where(np.arange(45) < 6, TRUTH, None), method="poisson")
    assert (model.transduction_ == TRUTH).all() and "unshared_columns" in model.notes_[0]


def test_untidy_table_equals_scikit_learn_pipeline(preprocess):
    stacked = pd.concat([SOURCE, TARGET], ignore_index=True).assign(color=COLORS)
    stacked.loc[[3, 70, 71], "bark"] = stacked.loc[[5, 80], "color"] = np.nan
    expected = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), COLUMNS),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()), ["color"]),
    ).fit_transform(stacked)
    untidy_target = stacked[60:].reset_index(drop=True).astype({"bark": object})
    untidy_target.loc[10, "bark"], untidy_target["color"] = "?", untidy_target["color"].str.upper()
    source, target, report = preprocess(stacked[:60], untidy_target)
    np.testing.assert_allclose(np.vstack([source.X, target.X]), expected, atol=1e-12)
    np.testing.assert_array_equal(target.transform(untidy_target.iloc[8:22, ::-1]), target.X[8:22])
    assert "3 missing values, in 'bark' (2), 'color' (1)" in report and "'color' (3 categories)" in report
    assert not target.transform(untidy_target[:1].assign(color="violet"))[0, 5:].any()


def test_options_disable_imputation_and_encoding(preprocess):
    with pytest.raises(ParameterError, match=r"(row 4|line 5), column 'sap', a value is missing"):
        preprocess(SOURCE, TARGET.assign(sap=TARGET["sap"].mask(TARGET.index == 3)), missing="refuse")
    source, _, report = preprocess(SOURCE.assign(color=COLORS[:60]), TARGET, text_columns="exclude")
    assert source.feature_names == tuple(COLUMNS) and "'color' (text)" in report


@pytest.mark.parametrize(("values", "options"), [([0, 1, 7], {"categorical": "kids"}), (["0", "1", "3+"], {})])
def test_numeric_codes_can_be_categorical(values, options, preprocess):
    kids = np.random.default_rng(0).choice(values, 105)
    _, target, _ = preprocess(SOURCE.assign(kids=kids[:60]), TARGET.assign(kids=kids[60:]), **options)
    np.testing.assert_array_equal(target.X[:, 5:], kids[60:, None] == np.array(values))


EXCLUDED_COLUMNS = {
    "identifier": lambda y, seed: [f"s{seed}-{k}" for k in range(len(y))],
    "copy": lambda y, seed: np.where(np.arange(len(y)) == 0, "elm", y),
    "latin": lambda y, seed: pd.Series(y).map({"ash": "Fraxinus", "elm": "Ulmus", "oak": "Quercus"}),
    "variety": lambda y, seed: [f"{name[::-1]} {k % 2}" for k, name in enumerate(y)],
    "coded": lambda y, seed: pd.Series(y).map({"ash": 5, "elm": 3, "oak": 4}).mask(np.arange(len(y)) == 7),
    "planted": lambda y, seed: [f"2020-0{k % 4 + 1}-01" for k in range(len(y))],
    "year": lambda y, seed: 2007 + seed,
    "site": lambda y, seed: [f"plot {2 * seed + k % 2}" for k in range(len(y))],
    "rare": lambda y, seed: np.r_[0.5, 1.5, np.full(len(y) - 2, np.nan)],
    "unmeasured": lambda y, seed: np.nan if seed else np.linspace(0.5, 2, len(y)),
}


@pytest.mark.parametrize("name", EXCLUDED_COLUMNS)
def test_identifiers_and_leaking_columns_stay_out(name, preprocess):
    make_column = EXCLUDED_COLUMNS[name]
    source, target, report = preprocess(
        SOURCE.assign(**{name: make_column(Y_SOURCE, 0)}), TARGET.assign(**{name: make_column(TRUTH, 1)})
    )
    assert source.feature_names == target.feature_names == tuple(COLUMNS) and f"'{name}'" in report


@pytest.mark.parametrize("code", [-999, -9, 9999])
def test_missing_value_code_requires_option(code, preprocess):
    target = TARGET.assign(sap=np.where(TARGET.index < 3, code, TARGET["sap"].abs() + 100))
    with pytest.raises(ParameterError, match=f"'sap' has the value {code} in 3 rows") as error_info:
        preprocess(SOURCE, target)
    assert error_info.value.parameter == "missing_values"
    assert preprocess(SOURCE, target, missing_values="blank", scaling="none")[1].X[0, 4] == code
    expected = np.r_[SOURCE["sap"], target["sap"][3:]].mean()
    assert preprocess(SOURCE, target, missing_values=code, scaling="none")[1].X[0, 4] == pytest.approx(expected)


def test_minus_nine_within_the_range_is_a_number(preprocess):
    temperatures = np.maximum(np.random.default_rng(0).integers(-12, 20, 45), -9)
    assert preprocess(SOURCE, TARGET.assign(sap=temperatures), scaling="none")[1].X[:, 4].min() == -9


def test_predict_applies_the_fitted_preprocessing():
    source, target = (frame.assign(sap=frame["sap"] * 1e4) for frame in (SOURCE, TARGET))
    model, reordered = fit_model(target, source), target.iloc[:, ::-1].rename(columns=str.title)
    assert (model.transduction_ == TRUTH).all() and model.feature_names_in_.tolist() == COLUMNS
    for rows in (reordered, Domain(reordered), reordered.assign(extra="x"), target.to_numpy()):
        np.testing.assert_allclose(model.predict_proba(rows), model.label_distributions_)
    with pytest.raises(InputError, match="lack the features 'bark'"):
        model.predict(target.drop(columns="bark"))

    task = read_task(source.assign(label=Y_SOURCE), target)
    model = make_method("source-svm").fit(task.target, source=task.source)
    for rows in (reordered, task.transform(reordered), task.target):
        np.testing.assert_allclose(model.predict_proba(rows), model.label_distributions_)
    mixed_model = make_method("source-svm").fit(reordered, source=task.source)
    np.testing.assert_allclose(mixed_model.label_distributions_, model.label_distributions_)


@pytest.mark.parametrize("convert", [np.asarray, lambda frame: pd.DataFrame(frame.to_numpy())])
def test_unnamed_columns_are_in_the_order_of_the_named_ones(convert):
    expected = fit_model().label_distributions_
    np.testing.assert_allclose(fit_model(convert(TARGET)).predict_proba(convert(TARGET)), expected)
    np.testing.assert_allclose(fit_model(source=convert(SOURCE)).label_distributions_, expected)


def test_integer_column_names_are_matched_by_name(preprocess):
    source, target = (pd.DataFrame(frame.to_numpy()) for frame in (SOURCE, TARGET))
    for source_step, target_step in ((1, -1), (-1, 1)):
        domains = preprocess(source.iloc[:, ::source_step], target.iloc[:, ::target_step])
        np.testing.assert_array_equal(domains[1].X, TARGET.iloc[:, ::source_step])
        np.testing.assert_array_equal(domains[1].transform(target), domains[1].X)


def test_record_array_is_matched_by_name():
    model = fit_model(TARGET.iloc[:, ::-1].to_records(index=False))
    np.testing.assert_allclose(model.label_distributions_, fit_model().label_distributions_)


@pytest.mark.parametrize("options", [{"missing_values": -999}, {"unshared_columns": "drop"}, {"categorical": "1"}])
def test_table_options_are_rejected_for_arrays(options):
    with pytest.raises(ParameterError) as error_info:
        read_task(SOURCE.to_numpy(), TARGET.to_numpy(), source_labels=Y_SOURCE, **options)
    assert error_info.value.parameter in options


def test_task_and_stacked_frames_are_preprocessed():
    source, target = SOURCE.assign(color=COLORS[:60]), TARGET.assign(color=COLORS[60:], sap=np.nan)
    expected = fit_model(target, source).label_distributions_
    task = Task("trees", Domain(source, Y_SOURCE), Domain(target), [name.title() for name in TRUTH])
    model = make_method("source-svm").fit(task.target, source=task.source)
    np.testing.assert_allclose(model.label_distributions_, expected)
    assert task.error(model.transduction_) == 0
    model.fit(pd.concat([source, target]), [*Y_SOURCE, *[None] * 45], sample_domain=np.repeat([1, -1], [60, 45]))
    np.testing.assert_allclose(model.label_distributions_, expected)


def test_refitting_frames_reuses_the_neighbours():
    source, target = Domain(SOURCE, Y_SOURCE), Domain(TARGET)
    first, second = (Preprocessor().fit_transform(target.with_labels(y), source)[0] for y in (None, TRUTH))
    assert first.geometry is second.geometry


@pytest.mark.parametrize("marker", ["Unknown", "?", "n/a", "unlabeled"])
@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame])
def test_fit_merges_spellings_and_drops_unknown_markers(marker, convert):
    y = ["Ash ", "ELM", "oak", *[marker] * 42]
    model = fit_model(convert(TARGET), convert(SOURCE), y, method="poisson")
    assert model.classes_.tolist() == CLASSES.tolist() and model.labelled_mask_.sum() == 3
    assert any(f"'{marker}' is treated as unlabelled" in note for note in model.notes_)
    assert model.score(convert(TARGET), y) == 1


def test_minus_one_in_the_source_follows_the_rules_for_files():
    signs, target_signs = (np.where(y == "ash", -1, 1) for y in (Y_SOURCE, TRUTH))
    for y in (None, np.where(np.arange(45) < 3, target_signs, np.nan)):
        model = fit_model(y=y, y_source=signs)
        np.testing.assert_array_equal(model.transduction_, target_signs)
        assert model.score(TARGET, -target_signs) == 0 and model.score(TARGET, np.ones(45)) == pytest.approx(2 / 3)
    with pytest.raises(ParameterError, match="-1 marks an unknown label"):
        fit_model(y=np.full(45, -1), y_source=signs)
    with pytest.raises(ParameterError, match=r"could be a class or mark unlabelled rows.*Preprocessor"):
        fit_model(y_source=np.arange(60) % 3 - 1)
    assert fit_model(y_source=np.arange(60) % 3 - 2).classes_.tolist() == [-2, -1, 0]
    assert "'-1' is treated as unlabelled" in fit_model(y_source=np.arange(60) % 4 - 1).notes_[0]


def test_anndata_is_matched_by_gene_name():
    anndata = pytest.importorskip("anndata")
    from scipy.sparse import csr_matrix, issparse

    def make_cells(frame, y):
        obs = pd.DataFrame({"type": y}, index=[f"cell {k}" for k in range(len(y))])
        return anndata.AnnData(csr_matrix(frame), obs=obs, var=pd.DataFrame(index=frame.columns))

    source, target = Domain(make_cells(SOURCE, Y_SOURCE), "type"), make_cells(TARGET.iloc[:, 3::-1], TRUTH)
    model = make_method("source-svm").fit(target, source=source)
    assert (model.transduction_ == TRUTH).all() and (model.predict(target[:, ::-1]) == TRUTH).all()
    assert issparse(Preprocessor().fit_transform(Domain(target), source)[0].X) and source.ids[0] == "cell 0"


def test_misspelled_options_are_rejected():
    with pytest.raises(ParameterError, match="no option 'scale'"):
        Preprocessor(scale="none")
    with pytest.raises(ParameterError, match="column 'lief' for ignore"):
        Preprocessor(ignore="lief").fit_transform(Domain(TARGET))
