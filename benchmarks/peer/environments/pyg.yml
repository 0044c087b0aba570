# PyTorch Geometric's sampler, which ./dev bench installs into .env/peer_pyg on first use.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pytorch=2.7.1=cpu_mkl*
  - mkl=2024.2.2
  - pyg-lib=0.4.0
  - scipy
