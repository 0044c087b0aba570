#include "lacuna/autograd/generator.h"

#include <bit>
#include <cstring>

#include "lacuna/autograd/internal/thread_generator.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/random_stream.h"

namespace lacuna {
namespace {

static_assert(std::endian::native == std::endian::little);
constexpr int64_t kStateBytes = sizeof(Philox);

}  // namespace

Generator::Generator(uint64_t seed) : stream_(std::make_shared<RandomStream>(seed)) {}

void Generator::manual_seed(uint64_t seed) const { stream_->seek({seed, 0}); }

uint64_t Generator::current_seed() const { return stream_->position().seed; }

Tensor Generator::get_state() const {
  Philox position = stream_->position();
  return from_blob(&position, kStateBytes, kByte).clone();
}

void Generator::set_state(const Tensor& state) const {
  const DenseTensor& bytes = dense_of("set_state", state);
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
  return internal::thread_generator ? *internal::thread_generator : *generator;
}

}  // namespace lacuna
