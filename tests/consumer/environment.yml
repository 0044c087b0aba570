# What `./dev consumers` installs into .env/consumer: the newest Bazel, and an older Eigen than Lacuna's.
channels:
  - conda-forge
dependencies:
  - bazel=9.0.0
  - eigen=3.4.0
