#pragma once

// The negative log-likelihood of class labels, and its derivative, as index kernels. A label of -1
// is ignored.

#include <cstdint>

#include "lacuna/tensor/kernels/elementwise.h"
#include "lacuna/tensor/kernels/memory.h"
#include "lacuna/tensor/kernels/reductions.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::fn {

/// Writes three numbers for row `i` of the log-probabilities.
template <class T>
struct PickLabel {
  T* terms;   // its loss
  T* shares;  // its weight in the mean
  T* slopes;  // the derivative of its loss by the log-probability of its label
  const T* log_probabilities;
  IndexInput labels;
  const T* weights;  // of the classes, if any
  int64_t row_stride;
  int64_t class_stride;

  LACUNA_PORTABLE void operator()(int64_t i) const {
    const int64_t label = labels[i];
    const T picked = label < 0 ? 0 : log_probabilities[i * row_stride + label * class_stride];
    const T share = label < 0 ? 0 : weights ? weights[label] : 1;
    terms[i] = label < 0 ? 0 : Weigh::apply(share, -picked);
    shares[i] = share;
    slopes[i] = Unmasked::apply(-share, picked);
  }
};

/// Fills a [rows, classes] matrix with zeros, but for each row's value at its label. Given the
/// gradient of a mean, the values are slopes, and each takes its share of that.
template <class T>
struct SpreadLabels {
  T* out;
  const T* values;
  IndexInput labels;
  int64_t classes;
  const T* gradient;
  const T* total;  // the mean's divisor

  LACUNA_PORTABLE void operator()(int64_t begin, int64_t end) const {
    for (int64_t i = begin; i < end; ++i) out[i] = 0;
    for (int64_t row = begin / classes; row * classes < end; ++row) {
      const int64_t at = row * classes + labels[row];
      if (labels[row] >= 0 && begin <= at && at < end)
        out[at] = gradient ? ShareSlope::apply(*gradient, values[row], *total) : values[row];
    }
  }
};

}  // namespace lacuna::fn
