# Clang and the linters, which ./dev installs into .env/lint on first use.
channels:
  - conda-forge
dependencies:
  - buildifier=8
  - clang-22=22.1.0
  - clang-tools=22.1.0
