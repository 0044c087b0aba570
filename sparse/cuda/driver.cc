#include "lacuna/sparse/cuda/driver.h"

namespace lacuna::cuda {
namespace {

constinit SparseDriver* installed = nullptr;

}  // namespace

void install_sparse_driver(SparseDriver& driver) { installed = &driver; }

// There is one, since the operands are in a device's memory.
SparseDriver& sparse_driver() { return installed ? *installed : *toolkit_sparse_driver(); }

}  // namespace lacuna::cuda
