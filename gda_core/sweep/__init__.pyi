from .plan import Sweep as Sweep
from .presets import PRESETS as PRESETS
from .presets import preset_sweep as preset_sweep
from .progress import SweepRun as SweepRun
from .summary import format_table_csv as format_table_csv
from .summary import problems as problems
from .summary import summarize as summarize
