# PyTorch with FBGEMM, SparseProp and MKL's PARDISO, which ./dev bench installs into .env/peer_torch
# on first use. It is apart from .env/peer so that ./dev parity needs none of these.
channels:
  - conda-forge
dependencies:
  - pytorch=2.14.1=cpu_mkl*
  - ninja
  - pip
  - scipy
  - pip:
      - fbgemm-gpu-cpu==1.9.0
      - sparseprop==0.1.14
