# The MPI that ./dev installs into .env/mpi when tests or ranks need it.
channels:
  - conda-forge
dependencies:
  - openmpi=5.0.11
