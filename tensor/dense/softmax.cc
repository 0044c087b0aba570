#include "lacuna/tensor/dense/softmax.h"

#include "lacuna/tensor/dense/along_rows.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna::dense {

DenseTensor softmax(const DenseTensor& x, int64_t dim, bool logarithm) {
  const DenseTensor rows = as_rows(x, dim);
  const DenseTensor out = rows.new_empty(rows.sizes());
  if (out.numel() > 0) {
    const Launch launch("softmax", x.device());
    const int64_t length = row_length(rows);
    launch->softmax({launch.write(out), launch.read(rows), x.numel() / length, length, logarithm});
  }
  return contiguous(transpose(out, dim, -1), x.dtype());
}

}  // namespace lacuna::dense
