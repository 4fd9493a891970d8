"""Reader for Weka's ARFF files."""

import re

from gda_core.data.table import Table, make_table_from_frame
from gda_core.io import limits
from gda_core.io.files import File, convert_parser_errors


def read_arff(file: File, encoding: str | None) -> Table:
    """Read `file` as a table whose nominal attributes are categorical columns."""
    import arff
    import pandas as pd

    # Sparse rows are expanded, so the file size does not bound the cell count.
    header, *body = re.split(rb"(?i)@data\b", file.content, maxsplit=1)
    column_count = header.lower().count(b"@attribute")
    limits.check_shape(max(sum(part.count(b"\n") for part in body) - 1, 0), column_count)
    with convert_parser_errors("an ARFF file"):
        # liac-arff rejects date attributes, which are never features.
        text = re.sub(
            r"""(?im)^(\s*@attribute\s+('.*?'|".*?"|\S+)\s+)date\b.*$""", r"\1string", file.decode_text(encoding)
        )
        dataset = arff.loads(re.sub(r"(?im)^(\s*@attribute\s.*\s)integer\s*$", r"\1real", text))  # it truncates these
        titles, types = zip(*dataset["attributes"], strict=True)
        dtypes = {
            title: float if attribute_type in ("NUMERIC", "REAL") else object
            for title, attribute_type in zip(titles, types, strict=True)
        }
        table = make_table_from_frame(pd.DataFrame(dataset["data"], columns=titles).astype(dtypes))
    table.categorical_columns = {
        name for name, attribute_type in zip(table.columns, types, strict=True) if isinstance(attribute_type, list)
    }
    return table
