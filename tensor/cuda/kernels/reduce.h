#pragma once

#include "lacuna/tensor/kernels/arguments.h"
#include "lacuna/tensor/kernels/ranking.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::cuda {

/// One level of a tree reduction, from [outer, length, inner] to [outer, pieces, inner]. Piece p
/// has the elements whose position is p modulo `pieces`, so that the reads are coalesced.
template <class T>
struct FoldPieces {
  static constexpr int64_t kPerThread = 32;

  ReduceArgs args;
  int64_t pieces;
  const T* shifts;  // if given, what is folded is exp(x - shifts[outer])

  LACUNA_PORTABLE void operator()(int64_t thread) const {
    const int64_t step = pieces * args.inner;
    const int64_t outer = thread / step;
    const int64_t size = args.length * args.inner;
    const Input plane = args.in + outer * size;
    branch_on_fold(args.fold, [&]<class R>(R) {
      T total = R::template kIdentity<T>;
      for (int64_t at = thread % step; at < size; at += step) {
        T x = plane.dtype == kDTypeOf<T> ? plane.as<T>()[at] : plane.load<T>(at);
        if constexpr (std::floating_point<T>) {
          if (shifts) x = fn::exp(x - shifts[outer]);
        }
        total = R::apply(total, x);
      }
      args.out.as<T>()[thread] = total;
    });
  }
};

/// An element of a softmax, from its row's largest element and its sum of exp(x - largest).
template <class T>
struct Normalise {
  SoftmaxArgs args;
  const T* largest;
  const T* totals;

  LACUNA_PORTABLE void operator()(int64_t i) const {
    const int64_t row = i / args.length;
    if (largest[row] == fn::kLowest<T>) {  // the whole row is masked
      args.out.as<T>()[i] = args.logarithm ? largest[row] : 0;
      return;
    }
    const T shifted = args.in.as<T>()[i] - largest[row];
    args.out.as<T>()[i] =
        args.logarithm ? shifted - fn::log(totals[row]) : fn::exp(shifted) / totals[row];
  }
};

/// The top k of each of a row's `pieces` chunks, as [rows, pieces, k]. The last chunk also takes
/// the remainder.
template <class T>
struct RankPieces {
  TopKArgs args;
  int64_t pieces;
  const int64_t* origins;  // if given, the position that stands for each element
  T* best_values;          // if wanted

  LACUNA_PORTABLE void operator()(int64_t thread) const {
    const int64_t piece = thread % pieces;
    const int64_t start = piece * (args.length / pieces);
    const int64_t length = piece == pieces - 1 ? args.length - start : args.length / pieces;
    const int64_t first = thread / pieces * args.length + start;
    const T* values = args.in.as<T>() + first;
    int64_t* best = args.out + thread * args.k;

    fn::Ranking<T> ranking(values, best, args.k, args.largest);
    for (int64_t i = args.k; i < length; ++i) ranking.offer(i);
    ranking.finish();
    for (int64_t i = 0; i < args.k; ++i) {
      if (best_values) best_values[thread * args.k + i] = values[best[i]];
      best[i] = origins ? origins[first + best[i]] : start + best[i];
    }
  }
};

}  // namespace lacuna::cuda
