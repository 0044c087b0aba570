#pragma once

#include "lacuna/tensor/kernels/backend.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna::meta {

[[noreturn]] inline void fail_without_data(std::string_view op) {
  fail(op, "this needs a tensor's elements, and one on the meta device has only a shape");
}

/// Shapes without data: there is nothing to compute, and a size that depends on data is an error.
class MetaBackend final : public Backend {
 public:
  void map(const MapArgs& /*args*/) override {}
  void reduce(const ReduceArgs& /*args*/) override {}
  void softmax(const SoftmaxArgs& /*args*/) override {}
  void top_k(const TopKArgs& /*args*/) override {}
  void gemm(const GemmArgs& /*args*/) override {}
  void move_rows(const MoveRowsArgs& /*args*/) override {}
  void uniform(const UniformArgs& /*args*/) override {}
  void sort(const SortArgs& /*args*/) override {}
  void update(const UpdateArgs& /*args*/) override {}
  void settle(const SettleArgs& /*args*/) override {}
  void check(const CheckArgs& /*args*/) override {}
  void running_sum(int64_t* /*numbers*/, int64_t /*count*/) override {}
  void for_each(int64_t /*size*/, const IndexKernel& /*kernel*/) override {}
  int64_t count_if(int64_t /*size*/, const IndexTest& /*test*/) override {
    fail_without_data("meta");
  }
  void list_if(int64_t /*size*/, const IndexTest& /*test*/, Output /*out*/) override {}
};

}  // namespace lacuna::meta
