#include "tests/simulator/simulator.h"

#include "tests/simulator/runtime.h"
#include "tests/simulator/sparse_library.h"

namespace lacuna::simulator {
namespace {

constinit bool installed = false;

}  // namespace

void install() {
  static constinit SparseLibrary sparse_library;
  cuda::installed_driver<cuda::Driver> = &Runtime::instance();
  cuda::installed_driver<cuda::DenseDriver> = &Runtime::instance();
  cuda::installed_driver<cuda::SparseDriver> = &sparse_library;
  installed = true;
}

bool is_installed() { return installed; }
std::vector<std::string> take_violations() { return Runtime::instance().take_violations(); }
Counts counts() { return Runtime::instance().counts(); }

}  // namespace lacuna::simulator
