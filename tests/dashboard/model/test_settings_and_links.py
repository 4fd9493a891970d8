import hypothesis
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gda_core.datasets import DATASETS, DEFAULT_DATASET
from gda_core.errors import InputError, ParameterError
from gda_dashboard.model.catalogue import list_dataset_entries
from gda_dashboard.model.links import MAX_QUERY_LENGTH, read_link, write_link
from gda_dashboard.model.settings import Selection, Settings, make_method_parameter, write_labels

DEFAULT_SETTINGS = Settings(list_dataset_entries(), DEFAULT_DATASET)
seeded = hypothesis.settings(max_examples=150, deadline=None, derandomize=True)


def parse_query(query):
    return DEFAULT_SETTINGS.with_changes(read_link(query), reset=True, from_text=True)


def make_value_strategy(parameter):
    if parameter.choices:
        return st.sampled_from(parameter.choices)
    if parameter.name == "labels":
        return st.dictionaries(st.integers(0, 99), st.none() | st.integers() | st.text()).map(write_labels)
    if parameter.kind is str:
        return st.sampled_from(["target:4:9", "source:1"])
    if parameter.kind is bool:
        return st.booleans()
    numbers = (st.integers if parameter.kind is int else st.floats)(parameter.low, parameter.high)
    return numbers | st.none() if parameter.default is None else numbers


@pytest.mark.slow
@seeded
@given(st.sampled_from(list(DATASETS)), st.sampled_from(make_method_parameter().choices), st.data())
def test_link_round_trips_every_setting(dataset, method, data):
    settings = DEFAULT_SETTINGS.with_changes({"dataset": dataset, "method": method})
    names = data.draw(
        st.lists(st.sampled_from(sorted(settings.parameters.keys() - {"dataset", "method"})), unique=True)
    )
    settings = settings.with_changes(
        {name: data.draw(make_value_strategy(settings.parameters[name])) for name in names}
    )
    assert parse_query(write_link(settings)).values == settings.values
    assert "seed" in read_link(write_link(settings))


@seeded
@given(
    st.sampled_from(sorted(DEFAULT_SETTINGS.parameters)), st.text() | st.sampled_from(["nan", "1e999", "[]", "{", "-1"])
)
def test_any_text_is_parsed_or_raises_error_naming_the_setting(name, text):
    try:
        settings = DEFAULT_SETTINGS.with_changes({name: text}, from_text=True)
    except ParameterError as error:
        assert error.parameter == name
    else:
        assert settings.parameters[name].check(settings.values[name]) == settings.values[name]


@pytest.mark.parametrize(
    ("query", "expected_message"),
    [
        ("mu=-1", "μ"),
        ("dataset=../../x", "data set"),
        ("dataset=own:mine", "own data"),
        ("colur=class", "colur"),
        ("method=sda&w_min=0.1", "w_min"),
        ("selection=target:x", "target:4"),
        ("hide=" + "x" * MAX_QUERY_LENGTH, "the maximum is 32,000"),
    ],
    ids=lambda text: text[:20],
)
def test_invalid_link_error_names_the_cause(query, expected_message):
    with pytest.raises(InputError, match=expected_message):
        parse_query(query)


def test_server_token_is_excluded_from_links():
    assert "secret" not in write_link(parse_query("?token=secret&mu=2"))


def test_dataset_change_applies_its_settings_and_keeps_persistent_values():
    settings = DEFAULT_SETTINGS.with_changes({"mu": 7, "tab": "edges", "projector": True}).with_changes(
        {"dataset": "bands"}
    )
    assert DATASETS["bands"].settings.items() <= settings.values.items()
    assert (settings.values["tab"], settings.values["projector"]) == ("edges", True)


@pytest.mark.parametrize("selection", [Selection("target", 0), Selection("source", 3, 0)])
def test_selection_round_trips(selection):
    assert Selection.parse(str(selection)) == selection
