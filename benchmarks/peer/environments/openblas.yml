# OpenBLAS, CHOLMOD and SuperLU, which ./dev bench installs into .env/peer_openblas on first use.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - libblas=*=*openblas
  - libopenblas=0.3.34=openmp*
  - scikit-sparse=0.5.0
  - scipy
