#include "lacuna/tensor/dense/labels.h"

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna::dense {

DenseTensor pick_labels(std::string_view op, const DenseTensor& log_probabilities,
                        const DenseTensor& labels, const DenseTensor& weights) {
  const int64_t rows = labels.numel();
  const DenseTensor in = reshape(log_probabilities, {rows, log_probabilities.sizes().back()});
  const DenseTensor factors = weights.defined() ? contiguous(weights, in.dtype()) : weights;
  DenseTensor out = in.new_empty({3, rows});
  if (rows == 0 || out.device().is_meta()) return out;
  const Launch launch(op, in.device());
  visit_floating_dtype(in.dtype(), [&]<class T>(T) {
    T* terms = launch.write(out).as<T>();
    launch->for_each(
        rows, fn::PickLabel<T>{terms, terms + rows, terms + 2 * rows, launch.read(in).as<T>(),
                               launch.read(labels), launch.read(factors).as<T>(), in.stride(0),
                               in.stride(1)});
  });
  return out;
}

DenseTensor spread_labels(std::string_view op, const DenseTensor& values, const DenseTensor& labels,
                          IntArrayRef sizes, const DenseTensor& gradient,
                          const DenseTensor& total) {
  const DenseTensor in = contiguous(values);
  DenseTensor out = in.new_empty(sizes);
  if (out.numel() == 0) return out;
  const Launch launch(op, in.device());
  visit_floating_dtype(in.dtype(), [&]<class T>(T) {
    launch->for_each(out.numel(), fn::SpreadLabels<T>{launch.write(out).as<T>(),
                                                      launch.read(in).as<T>(), launch.read(labels),
                                                      sizes.back(), launch.read(gradient).as<T>(),
                                                      launch.read(total).as<T>()});
  });
  return out;
}

}  // namespace lacuna::dense
