#include <functional>
#include <regex>
#include <vector>

#include <gtest/gtest.h>

#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/runtime/cuda/faults.h"
#include "tests/operations/forms.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

using autograd::variable_list;

// The arguments of each case in turn, spoilt in one way.
class Spoilt : public testing::TestWithParam<Case> {
 protected:
  variable_list draw() const { return draw_arguments(op, {"", kSparseCsr}); }

  // Whether it throws an Error, which must name an operation. Anything else that it throws fails
  // the test.
  bool is_refused(const std::function<void()>& action) {
    ++tried_;
    try {
      action();
      cuda::await_checks();
      return false;
    } catch (const Error& error) {
      static const std::regex message(R"([\w:&|~]+: \S.{10,})");
      EXPECT_TRUE(std::regex_match(error.what(), message)) << error.what();
      (void)throws_error(cuda::await_checks, "");  // an index may have been bad too
      ++refused_;
      return true;
    }
  }

  bool is_refused_with(size_t i, const Tensor& replacement) {
    variable_list inputs = draw();
    inputs[i] = replacement;
    return is_refused([&] {
      const Tensor y = op(inputs).sum();
      if (y.requires_grad()) y.backward();
    });
  }

  void TearDown() override {
    RecordProperty("tried", tried_);
    RecordProperty("refused", refused_);
  }

  const Case& op = GetParam();

 private:
  int tried_ = 0;
  int refused_ = 0;
};

INSTANTIATE_TEST_SUITE_P(, Spoilt, testing::ValuesIn(dense_cases() + sparse_cases()),
                         [](const auto& trial) {
                           return trial.param.name + (trial.param.is_sparse() ? "_sparse" : "");
                         });

TEST_P(Spoilt, AnUndefinedTensorIsRefused) {
  for (size_t i = 0; i < op.arguments.size(); ++i) {
    const bool may_be_left_out = i > 0 && (op.traits & kOptionalArguments);
    EXPECT_TRUE(is_refused_with(i, {}) || may_be_left_out) << i;
  }
}

TEST_P(Spoilt, AnotherDeviceIsRefused) {
  for (size_t i = 0; op.arguments.size() > 1 && i < op.arguments.size(); ++i) {
    EXPECT_TRUE(is_refused_with(i, draw()[i].to(kMeta))) << i;
    // Some cases copy between devices. The simulator catches any other that is let through.
    if (default_device().is_cpu()) continue;
    for (const Device other : {Device(kCPU), Device(kCUDA, 0)})
      is_refused_with(i, draw()[i].to(other));
  }
}

// Many of these are valid, by broadcasting or promotion. What is not must be an Error, and under
// the sanitizers no stray access.
TEST_P(Spoilt, AnotherShapeDTypeOrLayoutWorksOrIsRefused) {
  for (size_t i = 0; i < op.arguments.size(); ++i) {
    const Tensor x = draw()[i].detach();
    const Dims sizes = IntArrayRef(op.arguments[i].sizes).dims();
    std::vector shapes = {Dims(),           Dims{0},          Dims{7},
                          concat(sizes, 2), concat(2, sizes), concat(sizes, 0)};
    for (size_t dim = 0; dim < sizes.size(); ++dim) {
      for (const int64_t size : {int64_t{0}, int64_t{1}, sizes[dim] - 1, sizes[dim] + 1})
        shapes.emplace_back(sizes)[dim] = size;
    }
    for (const Dims& shape : shapes) {
      const Tensor other = rand(shape, kDouble);
      is_refused_with(
          i, (x.is_sparse() && other.dim() > 0 ? other.to_sparse() : other).requires_grad_());
    }
    for (const DType dtype : {kBool, kByte, kLong, kBFloat16}) is_refused_with(i, x.to(dtype));
    if (x.dim() > 0)
      is_refused_with(i, (x.is_sparse() ? x.to_dense() : x.to_sparse()).requires_grad_());
    if (x.dim() > 1) is_refused_with(i, x.to_dense().to_sparse(1).requires_grad_());
  }
}

TEST_P(Spoilt, ASecondPassOrAChangedTensorIsRefusedOrChangesNothing) {
  const variable_list inputs = draw();
  const Tensor y = op(inputs);
  if (!y.requires_grad()) return;
  const Tensor weights = rand_like(y);
  const auto gradients = [&](const Tensor& output) {
    return autograd::grad({output}, inputs, {weights}, false, false, true);
  };
  const variable_list expected = gradients(y);
  const auto expect_refused_or_right = [&](const Tensor& output) {
    variable_list found;
    if (is_refused([&] { found = gradients(output); })) return;
    for (size_t i = 0; i < found.size(); ++i)
      EXPECT_TRUE(!expected[i].defined() || near(found[i], expected[i], 0)) << i;
  };
  expect_refused_or_right(y);

  for (size_t i = 0; i <= inputs.size(); ++i) {
    const Tensor output = op(inputs);
    const Tensor changed(value_of("test", i < inputs.size() ? inputs[i] : output).stored());
    if (!changed.is_contiguous() || is_refused([&] { changed.mul_(-2); })) continue;
    expect_refused_or_right(output);
    changed.div_(-2);
  }
}

}  // namespace

}  // namespace lacuna
