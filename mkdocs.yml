site_name: sparring
site_description: Train strong board-game agents by self-play, in minutes, on a laptop.
strict: true
use_directory_urls: false  # So that the site also opens straight from the disk.
hooks: [scripts/mkdocs_hooks.py]

theme:
  name: readthedocs
  highlightjs: false  # It would come from another host. Pygments colours the code instead.
extra_css: [site.css, pygments.css]

markdown_extensions:
  - codehilite: {guess_lang: false}
  - toc: {permalink: true}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - start.md
  - Lessons:
      - lessons/collapse.md
      - lessons/labels.md
  - Guides:
      - guides/training.md
      - guides/troubleshooting.md
      - guides/reports.md
      - guides/sweeps.md
      - guides/players.md
      - guides/browser.md
      - guides/judging.md
      - guides/gtp.md
      - guides/head-start.md
      - guides/own-network.md
      - guides/own-method.md
      - guides/own-game.md
      - guides/dice-scores-players.md
      - guides/hidden-information.md
      - guides/boards.md
      - guides/export.md
      - guides/platforms.md
  - Reference:
      - reference/glossary.md
      - reference/commands.md
      - reference/settings.md
      - reference/api.md
      - reference/methods.md
      - reference/entropy.md
      - reference/labels.md
      - reference/runs.md
      - reference/metrics.md
      - reference/players.md
      - reference/judging.md
      - reference/browser.md
      - reference/games.md
      - reference/checkers.md
      - reference/positions.md
      - reference/game-files.md
      - reference/exports.md
  - The project:
      - benchmarks.md
      - architecture.md
      - writing-docs.md
