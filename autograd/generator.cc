#include "lacuna/autograd/generator.h"

#include <bit>
#include <cstring>

#include "lacuna/autograd/ops/factories.h"

namespace lacuna {
namespace {

static_assert(std::endian::native == std::endian::little);
constexpr int64_t kStateBytes = sizeof(Philox);

}  // namespace

Tensor Generator::get_state() const {
  Philox position = stream_->position();
  return from_blob(&position, kStateBytes, kByte).clone();
}

void Generator::set_state(const Tensor& state) const {
  const DenseTensor& bytes = state.dense("set_state");
  if (bytes.dtype() != kByte || !state.is_cpu() || bytes.sizes() != kStateBytes) {
    fail("set_state", "expected what get_state gives, ", kStateBytes,
         " Byte elements on the cpu, but got shape ", bytes.sizes(), " of ", bytes.dtype(), " on ",
         bytes.device());
  }
  Philox position{};
  std::memcpy(&position, state.contiguous().data_ptr(), kStateBytes);
  stream_->seek(position);
}

const Generator& default_generator() {
  static const auto* const generator = new Generator;  // never destroyed, for static destructors
  return *generator;
}

}  // namespace lacuna
