# JAX, which ./dev bench installs into .env/peer_jax on first use.
channels:
  - conda-forge
dependencies:
  - python=3.13
  - pip
  - scipy
  - pip:
      - jax==0.12.2
      - optax==0.2.9
