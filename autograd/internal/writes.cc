#include "lacuna/autograd/internal/writes.h"

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna::internal {

namespace {

void check_rebindable(std::string_view op, const Tensor& self, std::string_view why) {
  const Storage& storage = *value_of(op, self).stored().storage();
  const auto refuse = [&](std::string_view what) {
    fail(op, "cannot change ", what, " in place ", why,
         "; compute a new tensor instead, as in x = x + y",
         GradMode::is_enabled() ? ", or use a NoGradGuard" : "");
  };
  if (self.is_leaf() && self.requires_grad()) refuse("a leaf that requires a gradient");
  check_not_excerpt(op, self);
  if (self.is_view()) refuse("a view");
  if (storage.is_borrowed()) refuse("memory from from_blob");
  if (self.use_count() > 1 || storage.viewers() > 1)
    refuse("a tensor that has other handles or views");
}

}  // namespace

void check_castable(std::string_view op, DType result, const Tensor& self) {
  if (!can_cast(result, self.dtype())) {
    fail(op, "a ", result, " result cannot be written to a ", self.dtype(), " tensor");
  }
}

void check_not_excerpt(std::string_view op, const Tensor& self) {
  if (value_of(op, self).stored().storage()->is_excerpt()) {
    fail(op,
         "this part of a sparse tensor is a copy, so a write would not reach that tensor; write to "
         "its values(), or to a clone() of the part");
  }
}

const DenseTensor& begin_write(std::string_view op, const Tensor& self) {
  check_not_excerpt(op, self);
  const DenseTensor& stored = value_of(op, self).stored();
  if (dense::overlaps_itself(stored)) {
    fail(op, "several elements of this tensor are one place in memory (shape ", stored.sizes(),
         ", strides ", stored.strides(), "); write to a clone()");
  }
  stored.storage()->mark_written();
  return stored;
}

DenseTensor apart_from(const DenseTensor& out, const DenseTensor& source) {
  const bool is_same = source.data() == out.data() && source.dtype() == out.dtype() &&
                       source.sizes() == out.sizes() && source.strides() == out.strides();
  return !is_same && dense::may_overlap(out, source) ? dense::clone(source) : source;
}

const Tensor& assign(std::string_view op, const Tensor& self, Tensor result) {
  if (result.sizes() != self.sizes()) {
    fail(op, "the result has shape ", result.sizes(), ", but the destination ", self.sizes());
  }
  if (self.is_sparse() && result.sparse_dim() != self.sparse_dim()) fail_would_fill(op, self);
  check_castable(op, result.dtype(), self);
  result =
      (self.is_sparse() ? to_layout(result, self.layout()) : result.to_dense()).to(self.dtype());

  if (result.requires_grad()) {
    check_rebindable(op, self, "while a graph is recorded");
  } else if (self.is_sparse() &&
             !sparse_of(op, self).sparsity().has_entries_of(sparse_of(op, result).sparsity())) {
    check_rebindable(op, self, "so that its pattern changes");
  } else {
    dense::copy_into(begin_write(op, self), value_of(op, result).stored());
    return self;
  }
  rebind(self, result);
  return self;
}

}  // namespace lacuna::internal
