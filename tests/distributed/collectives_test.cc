#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>

#include "tests/distributed/model.h"

namespace lacuna::distributed {
namespace {

// Once with messages so short that every tensor is cut up, as one of many gigabytes is.
class Collective : public testing::TestWithParam<int> {
 protected:
  // What each rank can work out about any other.
  static Tensor of_rank(int owner, IntArrayRef sizes, DType dtype = kDouble) {
    return randint(0, 9, sizes, Generator(owner), dtype);
  }

  Tensor sum_over_ranks(const std::function<Tensor(int)>& term) const {
    Tensor sum = term(0).to_dense();
    for (int owner = 1; owner < size; ++owner)
      sum = term(owner).defined() ? sum + term(owner) : sum;
    return sum;
  }

  const ProcessGroup world = ProcessGroup::world();
  const ProcessGroup group{MPI_COMM_WORLD, {.largest_message_bytes = GetParam()}};
  const int rank = group.rank();
  const int size = group.size();
};

INSTANTIATE_TEST_SUITE_P(, Collective, testing::Values(1 << 30, 52));

TEST_P(Collective, BroadcastsFromEachRankIntoAnyStrides) {
  for (int root = 0; root < size; ++root) {
    for (const Dims& sizes : {Dims{}, Dims{0}, Dims{2}, Dims{7, 5}}) {
      for (const Tensor& x :
           {of_rank(rank, sizes),
            sizes.empty() ? of_rank(rank, sizes) : scattered(of_rank(rank, sizes))}) {
        group.broadcast(x, root);
        EXPECT_TRUE(near(x, of_rank(root, sizes), 0));
      }
    }
  }
}

TEST_P(Collective, SumsEveryDType) {
  for (const DType dtype : kAllDTypes) {
    for (const Dims& sizes : {Dims{}, Dims{0, 2}, Dims{11, 3}}) {
      const auto term = [&](int owner) { return of_rank(owner, sizes).to(dtype); };
      const Tensor sum = group.all_reduce(term(rank));
      EXPECT_EQ(sum.dtype(), dtype);
      EXPECT_TRUE(near(sum, sum_over_ranks(term), 0));
    }
  }
}

TEST_P(Collective, SumsSparseRowsAsRowsUntilDenseIsCheaper) {
  for (const int64_t rows : {0, 3, 400}) {
    const auto term = [&](int owner) {
      const Tensor ids = randperm(400, Generator(owner)).narrow(0, 0, rows).unsqueeze(0);
      return sparse_coo_tensor(ids, of_rank(owner, {rows, 4}), {400, 4});
    };
    const int64_t before = group.bytes_sent();
    const Tensor sum = group.all_reduce(term(rank));
    EXPECT_TRUE(near(sum, sum_over_ranks(term), 0));
    EXPECT_EQ(sum.is_sparse(), rows < 400);
    EXPECT_EQ(group.bytes_sent() - before == (size - 1) * (8 + rows * (4 + 32)),
              rows < 400 || size == 1);
  }
}

TEST_P(Collective, SumsTermsOfDifferentKinds) {
  const auto in_form = [](int owner, char form) {
    const Tensor x = of_rank(owner, {40, 3}) * (arange(40).unsqueeze(1) == owner);
    return form == 'd'   ? x
           : form == 'r' ? x.to_sparse(1)
           : form == 'c' ? x.to_sparse_csc()
                         : Tensor();
  };
  for (const std::string_view forms : {"rd-c", "r-r-", "cr--", "d---"}) {
    const auto term = [&](int owner) { return in_form(owner, forms[owner % 4]); };
    const Tensor sum = group.all_reduce(term(rank));
    EXPECT_TRUE(near(sum, sum_over_ranks(term), 0)) << forms;
    EXPECT_EQ(sum.is_sparse(), !forms.substr(0, size).contains('d'));
  }
  EXPECT_FALSE(group.all_reduce({}).defined());
}

TEST_P(Collective, GathersAndDealsPartsOfAnyLength) {
  const auto part = [&](int from, int to) {
    return of_rank(from * size + to, {(from + 2 * to) % 4, 5}, kHalf);
  };
  std::vector<Tensor> parts(size);
  for (int to = 0; to < size; ++to) parts[to] = part(rank, to);
  const std::vector<Tensor> dealt = group.all_to_all(parts);
  const std::vector<Tensor> gathered = group.all_gather(parts[0]);
  for (int from = 0; from < size; ++from) {
    EXPECT_TRUE(near(dealt[from], part(from, rank), 0));
    EXPECT_TRUE(near(gathered[from], part(from, 0), 0));
  }
}

TEST_P(Collective, WorksOnAPartOfTheRanks) {
  MPI_Comm alike = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &alike);
  const ProcessGroup half(alike);
  MPI_Comm_free(&alike);
  EXPECT_TRUE(holds(half.all_reduce(tensor(1)), (size + 1 - rank % 2) / 2));
  EXPECT_ERROR(ProcessGroup(MPI_COMM_NULL), "null");
}

TEST_P(Collective, GivesEveryRankTheErrorOfOne) {
  const bool is_odd_one = rank == size - 1;
  const Tensor x = ones({2, 3});
  EXPECT_ERROR(group.broadcast(is_odd_one ? Tensor() : x), "undefined");
  EXPECT_ERROR(group.broadcast(x, is_odd_one ? size : 0), "the root must be");
  EXPECT_ERROR(group.all_reduce(is_odd_one ? x.to(kMeta) : x), "meta");
  EXPECT_ERROR(group.all_to_all(std::vector(size + is_odd_one, x)), "parts");
  EXPECT_ERROR(group.together([&] {
    if (is_odd_one) throw std::runtime_error(std::string(999, 'x') + " at the end");
  }),
               "at the end");
  if (size > 1) {
    EXPECT_ERROR(group.broadcast(is_odd_one ? x.t() : x), "has Float [3, 2]");
    EXPECT_ERROR(group.broadcast((is_odd_one ? x.tril() : x.triu(1)).to_sparse()), "pattern");
    EXPECT_ERROR(group.all_reduce(is_odd_one ? x.to(kDouble) : x), "has Double [2, 3]");
    EXPECT_ERROR(group.all_gather(is_odd_one ? x.t() : x), "has Float [any, 2]");
    EXPECT_ERROR(is_odd_one ? group.barrier() : group.broadcast(x), "out of step");
  }
  EXPECT_TRUE(holds(group.all_reduce(tensor(1)), size));
}

// It needs 5 GB for each rank, so it runs only when it is asked for.
TEST(DISABLED_Huge, CountsPassTwoBillion) {
  const ProcessGroup group = ProcessGroup::world();
  const Tensor x = full((int64_t{1} << 32) + 5, group.rank() + 1, kByte);
  group.broadcast(x);
  EXPECT_EQ(x.sum().item<int64_t>(), x.numel());
}

}  // namespace

}  // namespace lacuna::distributed
