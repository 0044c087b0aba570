# The peer, which ./dev installs into .env/peer on first use. Nothing else depends on it.
channels:
  - conda-forge
dependencies:
  - pytorch=2.14.1=cpu_mkl*
  - pip
  - safetensors
  - pip:
      - transformers==5.27.1
