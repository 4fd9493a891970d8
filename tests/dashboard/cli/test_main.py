"""Options of the top-level `gda` command."""

import subprocess
import sys

import pytest

from gda_core import __version__
from gda_dashboard.cli.main import SUBCOMMANDS, main


def test_version_option_prints_the_package_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"gda {__version__}\n"


@pytest.mark.slow
@pytest.mark.parametrize("command", ["", *SUBCOMMANDS])
def test_help_lists_the_plugin_option_and_loads_no_plugin(command):
    arguments = [sys.executable, "-m", "gda_dashboard.cli.main", *command.split(), "--plugin", "missing.py", "--help"]
    assert "--plugin FILE" in subprocess.run(arguments, capture_output=True, text=True, check=True).stdout
