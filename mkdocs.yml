site_name: armwise
use_directory_urls: false  # The pages then open from the disk too.
exclude_docs: /tools/
hooks: [docs/tools/pages.py]

theme:
  name: material
  font: false  # The theme would fetch its fonts from another host.
  features: [navigation.sections, navigation.footer, content.code.copy]
extra:
  generator: false
extra_css: [manual.css]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - def_list
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/tools/docstrings.py]
            docstring_style: null
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Home: index.md
  - tutorial.md
  - Guides:
      - guides/checkout.md
      - guides/web-application.md
      - guides/front-page.md
      - guides/email.md
      - guides/price.md
      - guides/recommender.md
      - guides/stock.md
      - guides/clinical-trial.md
      - guides/lecture.md
  - Look it up:
      - analyze.md
      - decision.md
      - files.md
      - reports.md
      - warehouse.md
      - plan.md
      - live.md
      - live-metrics.md
      - live-ranking.md
      - service.md
      - dashboard.md
      - clients.md
      - store.md
      - bandit.md
      - context.md
      - evaluate.md
      - simulate.md
      - policies.md
      - own-policy.md
      - own-world.md
      - annealing.md
  - Methods:
      - methods/verdict.md
      - methods/decision.md
      - methods/live.md
      - methods/regret.md
      - methods/context.md
      - methods/evaluation.md
      - methods/engine.md
      - performance.md
  - Reference:
      - reference/python.md
      - reference/policies.md
      - reference/commands.md
      - reference/http.md
  - Project:
      - changelog.md
      - contributing.md
