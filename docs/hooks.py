"""MkDocs hooks that add the README, the changelog, the notebooks and the API reference to the manual."""

import ast
import re
from pathlib import Path

from mkdocs.structure.files import File

REPOSITORY_ROOT = Path(__file__).parents[1]
PUBLIC_PACKAGES = [
    *(f"gda_core/{name}" for name in ("", "io", "model_selection", "sweep", "datasets", "baselines", "theory")),
    "dashboard/gda_dashboard",
]


def on_files(files, config):
    readme = (REPOSITORY_ROOT / "README.md").read_text(encoding="utf-8")
    readme = readme.replace("](docs/", "](").replace("CHANGELOG.md", "changelog.md")
    files.append(File.generated(config, "index.md", content=readme))
    files.append(File.generated(config, "reference.md", content=format_reference()))
    files.append(File.generated(config, "changelog.md", abs_src_path=str(REPOSITORY_ROOT / "CHANGELOG.md")))
    for path in [REPOSITORY_ROOT / "LICENSE", *REPOSITORY_ROOT.glob("notebooks/*.ipynb")]:
        files.append(File.generated(config, path.relative_to(REPOSITORY_ROOT).as_posix(), abs_src_path=str(path)))
    return files


def on_page_markdown(markdown, **_):
    """Point links at the site's copies of the notebooks, and unlink source files, which the site doesn't contain."""
    return re.sub(r"\[([^\]]*)\]\(\.\./[^)]*\)", r"\1", markdown.replace("](../notebooks/", "](notebooks/"))


def format_reference():
    # Static analysis cannot resolve names that a tuple assignment defines.
    lines, seen_names = ["# API reference"], {"SOURCE", "TARGET"}
    for package in PUBLIC_PACKAGES:
        directory = REPOSITORY_ROOT / package
        lines.append(f"## {package.removeprefix('dashboard/').strip('/').replace('/', '.')}")
        stub = directory / "__init__.pyi"
        tree = ast.parse((stub if stub.exists() else directory / "__init__.py").read_text(encoding="utf-8"))
        prefix = lines[-1].removeprefix("## ")
        for node in tree.body:
            for alias in node.names if isinstance(node, ast.ImportFrom) else ():
                is_ours = node.level or node.module.startswith("gda_")
                if is_ours and alias.name not in seen_names:
                    seen_names.add(alias.name)
                    lines.append(f"::: {prefix}.{alias.name}")
    return "\n\n".join(lines)
