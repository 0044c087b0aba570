# Libraries for ./dev test --config=aarch64, which installs their Arm builds into .env/aarch64.
channels:
  - conda-forge
dependencies:
  - bzip2=1.0.8
  - zlib=1.3.2
