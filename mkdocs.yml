site_name: gda
use_directory_urls: false
exclude_docs: "*.py"
theme:
  name: readthedocs
  highlightjs: false # would load from a CDN
markdown_extensions:
  - pymdownx.superfences
  - pymdownx.highlight: { noclasses: true }
  - toc: { permalink: true }
hooks: [docs/hooks.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., dashboard]
          options:
            docstring_style: numpy
            docstring_options: { warn_unknown_params: false }
            show_root_heading: true
            show_source: false
            heading_level: 3
validation:
  omitted_files: warn
nav:
  - index.md
  - getting-started.md
  - Dashboard: [dashboard.md, player.md, review.md, data-sets.md, saving.md, teaching.md, static-site.md, serving.md]
  - Your data: [own-data.md, file-formats.md, sweeps.md]
  - Methods: [method.md, graph-adapter.md, kernels.md, regression.md, bound.md, claims.md, figures.md]
  - Python: [api.md, reference.md, architecture.md]
  - changelog.md
