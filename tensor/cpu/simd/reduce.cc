#include "lacuna/tensor/cpu/simd/lanes.h"
#include "lacuna/tensor/cpu/simd/loops.h"

namespace lacuna::cpu {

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

#define INSTANTIATE(T)                                                   \
  template void fold_each_row<kIsa>(Fold, const Block<T>&, T*, int64_t); \
  template void fold_each_column<kIsa>(Fold, const Block<T>&, T*, bool);
LACUNA_FOR_COMPUTE_TYPES(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lacuna::cpu
