#pragma once

#include "lacuna/sparse/backend.h"

namespace lacuna::cuda {

class CudaSparseBackend final : public SparseBackend {
 public:
  void spmm(const SpmmArgs& args) override;
  void sddmm(const SddmmArgs& args) override;
};

}  // namespace lacuna::cuda
