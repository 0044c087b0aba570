#include <sstream>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

std::string printed(const Tensor& x) { return (std::ostringstream() << x.cpu()).str(); }

TEST(Print, AlignsColumnsAndNamesWhatIsUnusual) {
  EXPECT_EQ(printed(tensor({{1.5, -20.0}, {0.0, 3.0}})),
            "tensor([[  1.5000, -20.0000],\n"
            "        [  0.0000,   3.0000]])");
  EXPECT_EQ(printed(tensor({true, false})), "tensor([ true, false], dtype=Bool)");
  EXPECT_EQ(printed(tensor(1e-6)), "tensor(1.0000e-06)");
  EXPECT_EQ(printed(ones({0, 3})), "tensor([], size=[0, 3])");
  EXPECT_EQ(printed(ones(1, device(kCPU).requires_grad(true)).relu()),
            "tensor([1.], grad_fn=relu)");
  EXPECT_EQ(testing::PrintToString(Tensor()), "tensor(undefined)");
}

TEST(Print, ShowsOnlyTheEndsOfALargeTensor) {
  EXPECT_EQ(printed(arange(2000)), "tensor([   0,    1,    2, ..., 1997, 1998, 1999], dtype=Long)");
}

TEST(Print, ListsASparseTensorsEntries) {
  EXPECT_EQ(printed(tensor({{0.0, 2.0}, {3.0, 0.0}}).to_sparse_csr()),
            "tensor(indices=[[0, 1],\n"
            "                [1, 0]],\n"
            "       values=[2., 3.],\n"
            "       size=[2, 2], layout=SparseCsr)");
}

}  // namespace
}  // namespace lacuna
