#include "lacuna/tensor/cpu/convert.h"

#include <algorithm>
#include <concepts>
#include <cstring>

#include "lacuna/tensor/cpu/dispatch.h"
#include "lacuna/tensor/cpu/simd/loops.h"

namespace lacuna::cpu {
namespace {

// A shorter one is not worth a transpose in registers.
constexpr int64_t kShortestSide = 4;

template <class To, class From>
void convert_row(To* out, int64_t out_step, const From* in, int64_t in_step, int64_t count) {
  if (out_step != 1 || in_step > 1) {
    for (int64_t i = 0; i < count; ++i) out[i * out_step] = convert<To>(in[i * in_step]);
  } else if (in_step == 0) {
    std::fill_n(out, count, convert<To>(*in));
  } else if constexpr (std::same_as<To, From>) {
    std::memmove(out, in, count * sizeof(To));
  } else if constexpr ((Narrow<To> && std::floating_point<From>) ||
                       (Narrow<From> && std::floating_point<To>) ||
                       (HalfType<To> && HalfType<From>)) {
    dispatch([&]<Isa I>() { convert_run<I>(out, in, count); });
  } else {
    for (int64_t i = 0; i < count; ++i) out[i] = convert<To>(in[i]);
  }
}

}  // namespace

void convert_tile(Output out, Steps out_steps, Input in, Steps in_steps, int64_t rows,
                  int64_t columns) {
  if (rows > 1 && out_steps.row == columns * out_steps.column &&
      in_steps.row == columns * in_steps.column)
    return convert_tile(out, out_steps, in, in_steps, 1, rows * columns);
  // A column-major result is the row-major result of the transposes.
  if (out_steps.row == 1 && out_steps.column > 1 && rows >= kShortestSide)
    return convert_tile(out, {out_steps.column, 1}, in, {in_steps.column, in_steps.row}, columns,
                        rows);
  const bool transposes =
      in_steps.row == 1 && in_steps.column > 1 && out_steps.column == 1 && rows >= kShortestSide;
  if (transposes && out.dtype == in.dtype && (in.dtype == kInt || in.dtype == kLong)) {
    // A transpose only moves bits.
    const DType real = in.dtype == kInt ? kFloat : kDouble;
    return convert_tile({out.data, real}, out_steps, {in.data, real}, in_steps, rows, columns);
  }
  visit_dtype(out.dtype, [&]<class To>(To) {
    visit_dtype(in.dtype, [&]<class From>(From) {
      if constexpr (!std::integral<From> &&
                    (std::same_as<To, From> || std::same_as<To, ComputeType<From>>)) {
        if (transposes) {
          return dispatch([&]<Isa I>() {
            transpose_block<I, To, From>({in.as<From>(), in_steps.column, columns, rows},
                                         out.as<To>(), out_steps.row);
          });
        }
      }
      for (int64_t row = 0; row < rows; ++row) {
        convert_row(out.as<To>() + row * out_steps.row, out_steps.column,
                    in.as<From>() + row * in_steps.row, in_steps.column, columns);
      }
    });
  });
}

}  // namespace lacuna::cpu
