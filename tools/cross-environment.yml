# The compiler for ./dev test --config=aarch64, which installs it into .env/cross.
channels:
  - conda-forge
dependencies:
  - gxx_impl_linux-aarch64=15.2.0
  - sysroot_linux-aarch64=2.34
