"""Packaging metadata is consistent, the command starts without heavy imports, and CI never skips the browser."""

import ast
import importlib.metadata
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import gda_core
from gda_dashboard.cli.main import SUBCOMMANDS, main

REPOSITORY_ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
CONDA_TO_PYPI_NAMES = {"matplotlib-base": "matplotlib"}
HEAVY_MODULES = {"numpy", "pandas", "scipy", "sklearn", "numba", "ipywidgets", "voila", "plotly"}
DEVELOPMENT_EXTRAS = {"test", "lint", "docs", "benchmarks"}
# The dashboard reads plotly.js from this package without importing it.
DATA_ONLY_DEPENDENCIES = {"plotly"}


def parse_distribution_names(requirements):
    return {canonicalize_name(Requirement(requirement).name) for requirement in requirements}


def find_imported_distributions():
    modules = set()
    for package in ("gda_core", "dashboard/gda_dashboard"):
        for path in (REPOSITORY_ROOT / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.Import):
                    modules |= {alias.name.partition(".")[0] for alias in node.names}
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    modules.add(node.module.partition(".")[0])
    distributions = importlib.metadata.packages_distributions()
    third_party = modules - sys.stdlib_module_names - {"gda_core", "gda_dashboard"}
    return {canonicalize_name(distributions[module][0]) for module in third_party}


@pytest.mark.slow
def test_declared_dependencies_are_the_imported_ones():
    required, imported = parse_distribution_names(PROJECT["dependencies"]), find_imported_distributions()
    extras = PROJECT["optional-dependencies"]
    optional = parse_distribution_names(item for name in extras.keys() - DEVELOPMENT_EXTRAS for item in extras[name])
    assert imported - required - optional == set()
    assert required - imported == DATA_ONLY_DEPENDENCIES


def test_conda_environment_lists_the_dependencies():
    environment = yaml.safe_load((REPOSITORY_ROOT / "environment.yml").read_text(encoding="utf-8"))
    python, *conda_packages, pip, pip_section = environment["dependencies"]
    specifiers = (package.partition(">") for package in conda_packages)
    assert [CONDA_TO_PYPI_NAMES.get(name, name) + "".join(rest) for name, *rest in specifiers] == [
        item for item in PROJECT["dependencies"] if ";" not in item
    ]
    assert python.startswith("python" + PROJECT["requires-python"])
    assert (pip, pip_section) == ("pip", {"pip": ["-e ."]})
    assert environment["channels"] == ["conda-forge", "nodefaults"]


def test_changelog_starts_with_the_current_version():
    lines = (REPOSITORY_ROOT / "CHANGELOG.md").read_text(encoding="utf-8").splitlines()
    assert next(line for line in lines if line.startswith("## ")) == f"## {gda_core.__version__}"


def test_checkout_notebook_equals_the_packaged_one():
    packaged = REPOSITORY_ROOT / "dashboard/gda_dashboard/server/app.ipynb"
    assert (REPOSITORY_ROOT / "dashboard/app.ipynb").read_bytes() == packaged.read_bytes()


@pytest.mark.parametrize("command", ["", *SUBCOMMANDS])
def test_help_imports_no_heavy_library(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "gda_dashboard.cli.main", *command.split(), "--help"]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert result.stdout.startswith(f"usage: gda {command}")
    assert not HEAVY_MODULES & {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


@pytest.mark.parametrize("option", ["--port 0", "--port x", "--max-pages 0", "--max-seconds nan", "--token short"])
def test_error_names_the_invalid_option(option, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(option.split())
    assert f"argument {option.split()[0]}" in capsys.readouterr().err


def test_mistyped_command_is_not_read_as_a_lesson_path(capsys):
    assert main(["swep"]) == 2
    assert "gda --help" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize(("ci", "expected"), [("", "1 skipped"), ("1", "1 error")])
def test_missing_browser_skips_except_in_ci(ci, expected, tmp_path):
    (tmp_path / "test_probe.py").write_text("def test_probe(chromium_path):\n    assert chromium_path\n")
    environment = os.environ | {"PATH": str(tmp_path), "GDA_BROWSER": "", "CI": ci}
    environment["PYTHONPATH"] = os.pathsep.join([str(REPOSITORY_ROOT / "tests"), *sys.path])
    arguments = [sys.executable, "-m", "pytest", "-q", "-p", "browser.conftest"]
    assert expected in subprocess.run(arguments, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout
