"""Preprocessing options, declared once for Python, the command line and the dashboard."""

from dataclasses import dataclass, field, fields
from typing import Any

from gda_core.parameters import Parameter

NO_COLUMN = "none"  # as a column name: the column does not exist


def make_option_field(label: str, help: str, *choices: str) -> Any:
    """Declare an option with one value. The first of `choices`, if any, is the default."""
    return field(default=choices[0] if choices else None, metadata={"label": label, "help": help, "choices": choices})


def _make_list_field(label: str, help: str) -> Any:
    return field(default=(), metadata={"label": label, "help": help, "choices": ()})


@dataclass(frozen=True, kw_only=True)
class PreprocessingOptions:
    """Overrides for the inference of `Preprocessor`. A column is selected by name or by 1-based index."""

    id: str | None = make_option_field("Identifier column", "The column of row identifiers, copied to the predictions.")
    ignore: tuple[str, ...] = _make_list_field("Ignore", "Columns that are not features.")
    keep: tuple[str, ...] = _make_list_field(
        "Keep as features", "Columns that are features, regardless of their inferred role."
    )
    categorical: tuple[str, ...] = _make_list_field(
        "Categorical", "Columns to encode as categories, such as numeric codes with no order."
    )
    text_columns: str = make_option_field(
        "Text columns", "Whether to one-hot encode text columns with few distinct values.", "encode", "exclude"
    )
    missing: str = make_option_field(
        "Missing values", "Whether to impute missing feature values or to reject the table.", "impute", "refuse"
    )
    missing_values: tuple[str, ...] = _make_list_field(
        "Missing-value codes", "Feature values that stand for a missing value, such as -999; 'blank' if there are none."
    )
    unshared_columns: str = make_option_field(
        "Unshared columns",
        "Whether to drop the columns that only one domain has, or to let each domain keep its own features.",
        *("auto", "drop", "keep"),
    )
    unknown: tuple[str, ...] = _make_list_field(
        "Unknown markers", "Values that mark an unlabelled row, such as NA or 0; 'blank' if every label is a class."
    )
    letter_case: str = make_option_field(
        "Letter case", "Whether labels such as A and a are the same class.", "auto", "same", "distinct"
    )
    decimal: str = make_option_field(
        "Decimal mark", "The decimal mark, for ambiguous numbers such as 1,234.", "auto", "point", "comma"
    )
    scaling: str = make_option_field(
        "Scaling",
        "Scale each feature to unit variance (standard), do so in each domain separately (per-domain), or scale it to "
        "0..1 (range). Auto is standard for a table that has categorical columns or whose standard deviations differ "
        "tenfold, and otherwise none.",
        *("auto", "none", "standard", "per-domain", "range"),
    )
    metric: str = make_option_field(
        "Metric",
        "The distance between samples; hellinger suits counts and histograms.",
        *("euclidean", "cosine", "correlation", "hellinger"),
    )

    def __post_init__(self) -> None:
        for name, parameter in make_option_parameters(type(self)).items():
            value = getattr(self, name)
            if isinstance(getattr(type(self), name), tuple):
                values = [value] if isinstance(value, str | int | float) else () if value is None else value
                object.__setattr__(self, name, tuple(map(str, values)))
            elif parameter.choices:
                parameter.check(value)
            elif value is not None:
                object.__setattr__(self, name, str(value))

    def get_non_default_values(self) -> dict[str, Any]:
        """Return the options whose values differ from their defaults."""
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}


def make_option_parameters(options_class: type[PreprocessingOptions]) -> dict[str, Parameter]:
    """Return a `Parameter` for each field of `options_class`, by name."""
    return {
        f.name: Parameter(name=f.name, default=f.default or None, kind=str, **f.metadata) for f in fields(options_class)
    }
