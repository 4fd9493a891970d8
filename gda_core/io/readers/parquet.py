"""Reader for Parquet files."""

import pyarrow as pa
import pyarrow.compute as pc

from gda_core.data.table import Table, make_table_from_frame
from gda_core.io import limits
from gda_core.io.files import File, convert_parser_errors


def read_parquet(file: File) -> Table:
    """Read `file` as a table. Its sizes are checked before its strings are decoded."""
    import pyarrow.parquet as pq

    with convert_parser_errors("a Parquet file"):
        metadata = pq.read_metadata(file.open_stream())
        limits.check_shape(metadata.num_rows, metadata.num_columns)
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        limits.UNPACKED.check(sum(group.total_byte_size for group in groups))
        limits.CELLS.check(
            sum(group.column(index).num_values for group in groups for index in range(group.num_columns))
        )
        # Dictionary encoding stores a repeated string once, so check the decoded size before decoding.
        schema = metadata.schema.to_arrow_schema()
        flat_columns = [column.name for column in schema if not pa.types.is_nested(column.type)]
        arrow_table = pq.ParquetFile(file.open_stream(), read_dictionary=flat_columns).read()
        limits.UNPACKED.check(
            sum(_compute_decoded_size(chunk) for column in arrow_table.columns for chunk in column.chunks)
        )
        return make_table_from_frame(_expand_list_columns(arrow_table).to_pandas(integer_object_nulls=True))


def _compute_decoded_size(chunk: pa.Array) -> int:
    if not pa.types.is_dictionary(chunk.type) or pa.types.is_primitive(chunk.type.value_type):
        return 0
    return pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0


def _expand_list_columns(arrow_table: pa.Table) -> pa.Table:
    """Expand each column of equal-length lists, such as embeddings, into one column per element."""
    for name in [column.name for column in arrow_table.schema if hasattr(column.type, "value_field")]:
        lengths = pc.unique(pc.list_value_length(arrow_table[name])).to_pylist()
        if len(lengths) == 1 and lengths[0]:
            limits.COLUMNS.check(lengths[0])
            entries = [pc.list_element(arrow_table[name], index) for index in range(lengths[0])]
            arrow_table = arrow_table.drop_columns(name)
            titles = arrow_table.column_names + [f"{name}[{index}]" for index in range(len(entries))]
            arrow_table = pa.table(arrow_table.columns + entries, names=titles, metadata=arrow_table.schema.metadata)
    return arrow_table
