"""Write the static site to a directory."""

import json
from collections.abc import Sequence
from pathlib import Path
from string import Template

from tqdm import tqdm

from gda_core.errors import InputError
from gda_core.io.writing import write_atomic
from gda_dashboard.assets import bundle_script, get_plotly_script_path, read_asset
from gda_dashboard.lessons.lesson import Lesson
from gda_dashboard.site.bundle import format_script
from gda_dashboard.site.grid import EXPLORE_GRID, Grid
from gda_dashboard.site.recorder import Recorder

DATA_DIRECTORY_NAME = "gda-data"


def export_site(output_directory: Path, lessons: Sequence[Lesson], explore_grid: Grid = EXPLORE_GRID) -> int:
    """Write `lessons` and the Explore tab to `output_directory`, replacing an earlier site. Return its byte count."""
    data_directory, index_path = output_directory / DATA_DIRECTORY_NAME, output_directory / "index.html"
    if index_path.exists() and not data_directory.is_dir():
        raise InputError(f"{index_path} exists and is not a gda site. Choose another output directory.")
    try:
        data_directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The output directory {output_directory} cannot be created ({error.strerror}).") from None
    recorder = Recorder(lessons, explore_grid)
    for _ in tqdm(recorder.iter_record(), "Recording", unit=" pages", disable=None):
        pass
    contents = {name: bundle.format_json() for name, bundle in recorder.bundles.items()}
    contents["links"] = json.dumps(recorder.page_ids)
    contents["plotly"] = get_plotly_script_path().read_text(encoding="utf-8")
    contents["widgets"] = json.dumps(recorder.serializer.get_assets() | {"entryPages": recorder.entry_pages})
    for name, content in contents.items():
        write_atomic(data_directory / f"{name}.js", format_script(name, content))
    # A bundle of an earlier site could hold data that the user no longer means to publish.
    for path in data_directory.glob("*.js"):
        if path.stem.isdecimal() and path.stem not in contents:
            path.unlink()
    page = Template(read_asset("site/index.html")).substitute(script=bundle_script("site/replay.js"))
    write_atomic(index_path, page)
    return sum(path.stat().st_size for path in (index_path, *data_directory.glob("*.js")))
