#include "lacuna/tensor/kernels/standardize.h"

#include "lacuna/tensor/cpu/simd/lanes.h"
#include "lacuna/tensor/cpu/simd/loops.h"

namespace lacuna::cpu {
namespace {

template <class T>
class VectorRow {
 public:
  VectorRow(const RowwiseArgs& args, int64_t number, int64_t length)
      : in_(args.in.as<T>() + number * length),
        gradient_(args.gradient.data ? args.gradient.as<T>() + number * length : nullptr),
        out_(args.out.as<T>() + number * length),
        number_(number),
        length_(length) {}

  int64_t number() const { return number_; }
  int64_t length() const { return length_; }
  T first() const { return *in_; }
  static bool is_leader() { return true; }

  template <class R, class Term>
  T fold(const Term& term) const {
    return fold_vectors<R, T>(length_, [&](int64_t i, auto count) {
      const V all = apply(term, i, count);
      if (count == V::kCount) return all;
      return select(V::of(packet::plset<typename V::Packet>(0)) < V(int64_t{count}), all,
                    V(R::template kIdentity<T>));
    });
  }

  template <class Term>
  void write(const Term& term) const {
    for_each_vector<T>(
        length_, [&](int64_t i, auto count) { apply(term, i, count).store(out_ + i, count); });
  }

 private:
  using V = Lanes<T>;

  template <class Term>
  V apply(const Term& term, int64_t i, int64_t count) const {
    if constexpr (std::invocable<Term, V>) {
      return term(V::load(in_ + i, count));
    } else {
      return term(V::load(in_ + i, count), V::load(gradient_ + i, count));
    }
  }

  const T* in_;
  const T* gradient_;
  T* out_;
  int64_t number_;
  int64_t length_;
};

}  // namespace

template <Isa, class T>
[[gnu::flatten]] void standardize_rows(const RowwiseArgs& args, int64_t begin, int64_t end) {
  const RowwiseArgs job = args;
  for (int64_t number = begin, length = job.members / job.segments; number < end; ++number) {
    const VectorRow<T> row(job, number, length);
    job.gradient.data ? fn::standardize_backward<T>(job, row) : fn::standardize<T>(job, row);
  }
}

#define INSTANTIATE(T) \
  template void standardize_rows<kIsa, T>(const RowwiseArgs&, int64_t, int64_t);
LACUNA_FOR_FLOATING_TYPES(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lacuna::cpu
