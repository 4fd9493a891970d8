"""Reader options, declared once for Python, the command line and the dashboard."""

from dataclasses import dataclass, fields

from gda_core.data.options import NO_COLUMN as NO_COLUMN
from gda_core.data.options import PreprocessingOptions, make_option_field, make_option_parameters
from gda_core.errors import ParameterError


@dataclass(frozen=True, kw_only=True)
class Options(PreprocessingOptions):
    """The options of `Preprocessor`, and those that concern files and their label columns."""

    label: str | None = make_option_field("Label column", "The column or array of labels, blank where unknown.")
    target_label: str | None = make_option_field(
        "Target's label column", "The target's label column, if it differs from the source's; 'none' if it has none."
    )
    truth: str | None = make_option_field("Truth column", "The target's true classes, used for scoring only.")
    label_type: str = make_option_field(
        "Label type",
        "Whether the labels are classes or real values. Auto reads classes, and asks if they look continuous.",
        *("auto", "classes", "real"),
    )
    new_classes: str = make_option_field(
        "New classes", "Whether the target may have classes that the source lacks.", "refuse", "allow"
    )
    hide_labels: str = make_option_field(
        "Hide the target's labels",
        "Whether to keep the target's labels for scoring and reveal only a few. Auto does so if every row has one.",
        *("auto", "yes", "no"),
    )
    use: str = make_option_field(
        "Use",
        "The data to use from a file that has a network and features. Auto uses all that it has.",
        *("auto", "network", "features", "both"),
    )
    embedding: str | None = make_option_field(
        "Embedding", "The obsm key or layer of an AnnData file to use as the features, in place of X."
    )
    samples: str = make_option_field(
        "Samples are",
        "Whether an array's samples are rows or columns, if the label count does not determine it.",
        "auto",
        "rows",
        "columns",
    )
    header: str = make_option_field(
        "Header row", "Whether a table starts with a row of column names.", "auto", "yes", "no"
    )
    encoding: str | None = make_option_field(
        "Encoding", "The encoding of text that is not Unicode or Windows-1252, such as cp1251."
    )
    sheet: str | None = make_option_field("Sheet", "The worksheet to read.")
    target_sheet: str | None = make_option_field(
        "Target's sheet", "The target's worksheet, if it differs from the source's."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            b" ".decode(self.encoding or "utf-8", "ignore")
        except (LookupError, ValueError):
            raise ParameterError(
                "encoding", f"encoding must be a text encoding such as 'cp1251'; got {self.encoding!r}."
            ) from None


_PARAMETERS = make_option_parameters(Options)
OPTIONS = {name: _PARAMETERS[name] for name in ("label", "target_label", "truth", *_PARAMETERS)}  # in display order
LIST_OPTIONS = frozenset(f.name for f in fields(Options) if f.default == ())
