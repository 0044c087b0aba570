#include <algorithm>
#include <numeric>

#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/indices.h"
#include "tests/support/expect.h"

namespace lacuna {
namespace {

TEST(SortKeys, IsStableAtAnyCountAndRange) {
  for (const int64_t count : {1, 40, 3000, 70'001}) {
    for (const int bits : {0, 3, 20, 33, 50, 52}) {
      const int64_t bound = int64_t{1} << bits;
      const Tensor keys = (rand(count, kDouble).pow(3) * bound).to(dense::index_dtype(bound));
      const Numbers plain = numbers(keys);
      std::vector<int64_t> order(count);
      std::ranges::iota(order, 0);
      std::ranges::sort(order, {}, [&](int64_t i) { return std::pair(plain[i], i); });

      const dense::Sorted sorted = dense::sort_keys(dense_of("sort", keys), bound);

      ASSERT_TRUE(near(Tensor(sorted.order), tensor(order), 0)) << count << ' ' << bits;
      ASSERT_TRUE(near(Tensor(sorted.keys), keys.index_select(0, tensor(order)), 0));
    }
  }
}

}  // namespace
}  // namespace lacuna
