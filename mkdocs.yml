# `mkdocs build` adds the manual to the leaderboard's site, so build that first. `mkdocs serve` shows it alone.
# Both read the installed package, as mypy does.
site_name: Rejoinder manual
site_description: Does a language model expect the next turn of a conversation the way people do?
site_dir: site/manual
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start:
      - index.md
      - tutorial.md
      - findings.md
      - glossary.md
  - Evaluate a model:
      - running.md
      - models.md
      - large-models.md
      - served.md
      - sweeps.md
      - training.md
  - Run your own study:
      - task-files.md
      - prompts.md
      - words.md
  - Report the results:
      - reports.md
      - papers.md
      - leaderboard.md
  - Reference:
      - tasks.md
      - scoring.md
      - statistics.md
      - task-reference.md
      - data.md
      - results.md
      - performance.md
      - commands.md
      - python.md
      - result-keys.md

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: indigo}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: indigo}
extra_css: [assets/manual.css]
extra:
  generator: false
  # Without one of this name, the offline plugin would load its own from the network.
  polyfills: [assets/iframe-worker.js]

hooks: [scripts/manual_pages.py]
plugins:
  - search:
      separator: '[\s\-_,:=\[\]()"`/]+|\.(?!\d)'
  - offline
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_section_style: list
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
markdown_extensions:
  - pymdownx.highlight: {pygments_lang_class: true}
  - pymdownx.superfences
  - toc: {permalink: true}
