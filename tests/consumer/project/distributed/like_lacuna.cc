// Built with the user's Eigen named by -I, and with an mpicc that names folders without MPI.

#include <mpi.h>

#include <Eigen/Core>

int main() {
  int version = 0;
  int subversion = 0;
  return MPI_Get_version(&version, &subversion);
}
