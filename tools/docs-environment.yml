# The pinned Doxygen that ./dev docs installs into .env/docs on first use.
channels:
  - conda-forge
dependencies:
  - doxygen=1.18.0
