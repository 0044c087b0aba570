#include "lacuna/tensor/cpu/simd/lanes.h"
#include "lacuna/tensor/cpu/simd/loops.h"

namespace lacuna::cpu {

// Short rows go through each stage together. Their chains of dependent instructions then overlap,
// and one logarithm or division serves them all.
template <Isa, class T>
[[gnu::flatten]] void softmax_rows(const Block<T>& in, T* all_out, bool logarithm) {
  using V = Lanes<T>;
  constexpr int64_t kLongestShortRow = 256;
  const Block<T> block = in;
  const V lane_numbers = V::of(packet::plset<typename V::Packet>(0));
  const int64_t size = block.columns;
  const int64_t together = size <= kLongestShortRow ? V::kCount : 1;
  for (int64_t first = 0; first < block.rows; first += together) {
    const int64_t rows = smaller(together, block.rows - first);
    const T* x = block.data + first * block.row_stride;
    T* out = all_out + first * size;

    // A row that is all −∞ is shifted by 0, and divided by 1. Any other sum is at least 1 already.
    T shifts[V::kCount];
    T norms[V::kCount];
    for (int64_t r = 0; r < rows; ++r) {
      const T largest = fold_row<fn::Max>(x + r * block.row_stride, size);
      shifts[r] = largest == fn::kLowest<T> ? 0 : largest;
    }
    const auto shifted = [&](int64_t r, int64_t i, auto count) {
      return V::load(x + r * block.row_stride + i, count, shifts[r]) - V(shifts[r]);
    };
    for (int64_t r = 0; r < rows; ++r) {
      norms[r] = fold_vectors<fn::Sum, T>(size, [&](int64_t i, auto count) {
        const V weight = exp(shifted(r, i, count));
        if (!logarithm) weight.store(out + r * size + i, count);
        return count == V::kCount ? weight : select(lane_numbers < V(int64_t{count}), weight, V(0));
      });
    }
    const V totals = maximum(V::load(norms, rows, 1), V(1));
    (logarithm ? log(totals) : V(1) / totals).store(norms);
    for (int64_t r = 0; r < rows; ++r) {
      for_each_vector<T>(size, [&, norm = V(norms[r])](int64_t i, auto count) {
        T* to = out + r * size + i;
        (logarithm ? shifted(r, i, count) - norm : V::load(to, count) * norm).store(to, count);
      });
    }
  }
}

template <Isa, class T>
[[gnu::flatten]] void softmax_backward_rows(const RowwiseArgs& args, int64_t begin, int64_t end) {
  using V = Lanes<T>;
  const RowwiseArgs job = args;
  const int64_t size = job.members / job.segments;
  const bool logarithm = job.function == RowFunction::kLogSoftmax;
  for (int64_t row = begin; row < end; ++row) {
    const T* y = job.in.as<T>() + row * size;
    T* out = job.out.as<T>() + row * size;
    if (!job.labels.is_identity()) {
      const int64_t label = job.labels[row];
      const T g = label < 0 ? 0 : fn::Unmasked::apply(job.gradient.as<T>()[row], y[label]);
      for_each_vector<T>(size, [&](int64_t i, auto count) {
        fn::LogSoftmaxBackward::apply(V(0), V::load(y + i, count), V(g)).store(out + i, count);
      });
      if (label >= 0) out[label] += g;
      continue;
    }
    const T* g = job.gradient.as<T>() + row * size;
    const V total(fold_vectors<fn::Sum, T>(size, [&](int64_t i, auto count) {
      const V slope = V::load(g + i, count);
      const V result = V::load(y + i, count);
      return logarithm ? fn::Unmasked::apply(slope, result) : fn::Weigh::apply(result, slope);
    }));
    for_each_vector<T>(size, [&](int64_t i, auto count) {
      const V slope = V::load(g + i, count);
      const V result = V::load(y + i, count);
      (logarithm ? fn::LogSoftmaxBackward::apply(slope, result, total)
                 : fn::SoftmaxBackward::apply(slope, result, total))
          .store(out + i, count);
    });
  }
}

#define INSTANTIATE(T)                                         \
  template void softmax_rows<kIsa>(const Block<T>&, T*, bool); \
  template void softmax_backward_rows<kIsa, T>(const RowwiseArgs&, int64_t, int64_t);
LACUNA_FOR_FLOATING_TYPES(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lacuna::cpu
