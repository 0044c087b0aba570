#include "lacuna/engine/anomaly.h"

#include <string_view>

#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna::engine {

bool has_nan(const Value& value) {
  const DenseTensor& x = value.stored();
  if (!is_floating_point(x.dtype()) || x.device().is_meta()) return false;
  return dense::true_positions(dense::map<fn::NotEqual>("isnan", x, x)).numel() > 0;
}

void fail_anomaly(std::string_view op, const Value& made, bool in_backward) {
  fail(op, in_backward ? "its derivative" : "it", " made the first NaN of the ",
       in_backward ? "backward" : "forward", " pass, in a tensor of shape ", made.sizes());
}

}  // namespace lacuna::engine
