#include "lacuna/tensor/cpu/simd/lanes.h"
#include "lacuna/tensor/cpu/simd/loops.h"

namespace lacuna::cpu {
namespace {

template <class R, class T>
T fold_row(const T* row, int64_t size) {
  return fold_vectors<R, T>(size, [&](int64_t i, auto count) {
    return Lanes<T>::load(row + i, count, R::template kIdentity<T>);
  });
}

}  // namespace

template <Isa, class T>
void fold_each_row(Fold fold, const Block<T>& in, T* out, int64_t out_stride) {
  visit_fold(fold, [&]<class R>(R) {
    for (int64_t row = 0; row < in.rows; ++row) {
      out[row * out_stride] = fold_row<R>(in.data + row * in.row_stride, in.columns);
    }
  });
}

template <Isa, class T>
[[gnu::flatten]] void fold_each_column(Fold fold, const Block<T>& block, T* out, bool continues) {
  using V = Lanes<T>;
  const Block<T> in = block;
  branch_on_fold(fold, [&]<class R>(R) {
    const auto fold_rows = [&](int64_t first, auto rows) {
      const bool starts = first == 0 && !continues;
      for_each_vector<T>(in.columns, [&](int64_t i, auto count) {
        const T* from = in.data + first * in.row_stride + i;
        V total = V::load(from, count);
        for (int r = 1; r < rows; ++r)
          total = R::apply(total, V::load(from + r * in.row_stride, count));
        (starts ? total : V(R::apply(V::load(out + i, count), total))).store(out + i, count);
      });
    };
    int64_t row = 0;
    for (; row + kFoldedRows <= in.rows; row += kFoldedRows)
      fold_rows(row, std::integral_constant<int64_t, kFoldedRows>());
    if (row < in.rows) fold_rows(row, in.rows - row);
  });
}

template <Isa, class T>
[[gnu::flatten]] void softmax_rows(const Block<T>& in, T* out, bool logarithm) {
  using V = Lanes<T>;
  const V lane_numbers = V::of(packet::plset<typename V::Packet>(0));
  const int64_t size = in.columns;
  for (int64_t row = 0; row < in.rows; ++row, out += size) {
    const T* x = in.data + row * in.row_stride;
    const T largest = fold_row<fn::Max>(x, size);
    if (largest == fn::kLowest<T>) {  // the whole row is masked
      for (int64_t i = 0; i < size; ++i) out[i] = logarithm ? largest : 0;
      continue;
    }
    const auto shifted = [&](int64_t i, auto count) {
      return V::load(x + i, count, largest) - V(largest);
    };
    const V total(fold_vectors<fn::Sum, T>(size, [&](int64_t i, auto count) {
      const V weight = exp(shifted(i, count));
      if (!logarithm) weight.store(out + i, count);
      return count == V::kCount ? weight : select(lane_numbers < V(int64_t{count}), weight, V(0));
    }));
    const V norm = logarithm ? log(total) : V(1) / total;
    for_each_vector<T>(size, [&](int64_t i, auto count) {
      (logarithm ? shifted(i, count) - norm : V::load(out + i, count) * norm).store(out + i, count);
    });
  }
}

#define INSTANTIATE_FOLDS(T)                                             \
  template void fold_each_row<kIsa>(Fold, const Block<T>&, T*, int64_t); \
  template void fold_each_column<kIsa>(Fold, const Block<T>&, T*, bool);
LACUNA_FOR_COMPUTE_TYPES(INSTANTIATE_FOLDS)

#define INSTANTIATE_SOFTMAX(T) template void softmax_rows<kIsa>(const Block<T>&, T*, bool);
LACUNA_FOR_FLOATING_TYPES(INSTANTIATE_SOFTMAX)

}  // namespace lacuna::cpu
