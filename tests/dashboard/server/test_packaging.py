"""The checkout and its metadata work on every platform, and on Binder."""

import subprocess
import tomllib
from importlib.metadata import version

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from browser.servers import REPOSITORY_ROOT
from gda_dashboard.server import SERVER_DIRECTORY

PYPROJECT = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text(encoding="utf-8"))
REQUIREMENTS = [Requirement(line) for line in PYPROJECT["project"]["dependencies"]]


def is_version_allowed(name, candidate, **environment):
    return all(
        candidate in requirement.specifier
        for requirement in REQUIREMENTS
        if requirement.name == name and (not requirement.marker or requirement.marker.evaluate(environment))
    )


@pytest.mark.parametrize("name", ["voila", "jupyter_server", "ipywidgets", "numba"])
def test_library_with_private_names_is_bounded_by_its_tested_version(name):
    installed = Version(version(name))
    assert is_version_allowed(name, installed)
    assert not is_version_allowed(name, f"{installed.major + 1}.0")
    assert not is_version_allowed(name, f"{installed.major}.99")


def test_incompatible_jupyter_server_is_excluded():
    assert not is_version_allowed("jupyter_server", "2.12.5")


def test_intel_macs_get_a_numba_that_has_a_wheel():
    intel_mac = {"sys_platform": "darwin", "platform_machine": "x86_64"}
    assert is_version_allowed("numba", "0.62.1", **intel_mac) and not is_version_allowed("numba", "0.63", **intel_mac)
    assert is_version_allowed("numba", "0.63", **intel_mac | {"platform_machine": "arm64"})


def test_faiss_is_not_required():
    """Its OpenMP runtime conflicts with scikit-learn's on macOS."""
    assert not [requirement for requirement in REQUIREMENTS if "faiss" in requirement.name]


def test_checkout_configuration_equals_the_packaged_one():
    assert (REPOSITORY_ROOT / "voila.json").read_bytes() == (SERVER_DIRECTORY / "voila.json").read_bytes()


@pytest.mark.skipif(not (REPOSITORY_ROOT / ".git").exists(), reason="needs a git checkout")
def test_checkout_has_no_symbolic_link():
    entries = subprocess.check_output(["git", "ls-files", "--stage"], cwd=REPOSITORY_ROOT, text=True).splitlines()
    assert entries and not [entry for entry in entries if entry.startswith("120000")]
