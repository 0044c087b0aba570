# The pinned tools and libraries that ./dev installs into .env/build on first use.
channels:
  - conda-forge
dependencies:
  - bazel=7.7.1
  - benchmark=1.9.5
  - bzip2=1.0.8
  - dlpack=1.3
  - eigen=5.0.1
  - fast_float=8.1.0
  - gtest=1.18.0
  - nlohmann_json=3.12.0
  - xxhash=0.8.3
  - zlib=1.3.2
