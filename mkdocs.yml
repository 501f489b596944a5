site_name: whyrec
site_description: Why was this recommended?
site_dir: build/site
strict: true
exclude_docs: _site/
hooks: [docs/_site/hooks.py]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_options: {warn_missing_types: false}
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

markdown_extensions:
  - admonition
  - toc: {permalink: true, toc_depth: 3}
  - pymdownx.superfences:
      custom_fences:
        - {name: mermaid, class: mermaid, format: !!python/name:pymdownx.superfences.fence_code_format ""}

nav:
  - whyrec: index.md
  - Tutorials:
      - tutorials/shop.md
      - tutorials/own-model.md
      - tutorials/changes.md
      - tutorials/stages.md
      - tutorials/paper.md
  - Ask:
      - Why, and why not: api.md
      - Ratings, profiles and why above: request.md
      - Why it is missing: stages.md
      - What changed, and who taught it: changes.md
      - What is wrong overall: catalogue.md
      - serve.md
      - constraints.md
  - Bring data and a model:
      - data.md
      - your-own.md
      - adapters.md
      - encoders.md
  - Run pipelines:
      - configuration.md
      - kedro.md
  - Background:
      - reading.md
      - method.md
      - paper.md
      - results.md
      - performance.md
  - Reference:
      - reference/python.md
      - reference/commands.md
      - reference/parameters.md
      - reference/outputs.md
      - limits.md
      - glossary.md
      - CHANGELOG.md
  - Contributing:
      - architecture.md
