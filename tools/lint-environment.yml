# The pinned linters that ./dev lint installs into .env/lint on first use.
channels:
  - conda-forge
dependencies:
  - buildifier=8
  - clang-21=21.1.8
  - clang-tools=21.1.8
