#pragma once

// The device's half of tensor/runtime/cuda/faults.h.

#include "lacuna/tensor/cuda/kernels/team.h"
#include "lacuna/tensor/kernels/arguments.h"
#include "lacuna/tensor/runtime/cuda/faults.h"

namespace lacuna::cuda {

/// Checks and copies one element in each thread.
struct Check {
  CheckArgs args;
  FaultSink sink;
  uint32_t* tickets;  // for offsets: a counter, and a word that says whether any is bad

  template <class Thread>
  LACUNA_DEVICE void run(const Thread& thread) const {
    const int64_t i = thread.block() * kBlockThreads + thread.rank();
    if (i < args.count) {
      IndexOutput(args.out).set(i, args.safe_value(i));
      if (args.is_bad(i)) report(thread, i);
    }
    if (tickets && arrives_last(thread, tickets, thread.blocks())) mend_offsets(thread);
  }

 private:
  template <class Thread>
  LACUNA_DEVICE void report(const Thread& thread, int64_t i) const {
    if (tickets) tickets[1] = 1;
    if (thread.swap_in(sink.error_word, 1) != 0) return;  // only the first is described
    sink.report->fault = args.fault_at(i);
    sink.report->check = sink.check;
    sink.report->is_written = 1;
  }

  // Later kernels rely on offsets that ascend, so bad ones are all replaced, by even ones.
  template <class Thread>
  LACUNA_DEVICE void mend_offsets(const Thread& thread) const {
    if (static_cast<const volatile uint32_t*>(tickets)[1] == 0) return;
    const int64_t end = args.requirement.bound - 1;
    for (int64_t i = thread.rank(); i < args.count; i += kBlockThreads)
      IndexOutput(args.out).set(i, i == args.count - 1 ? end : i * (end / (args.count - 1)));
    thread.barrier();
    if (thread.rank() == 0) tickets[1] = 0;
  }
};

/// Sets this device's error word if a copy of another device's is set.
struct InheritError {
  uint32_t* error_word;
  const uint32_t* other;

  LACUNA_DEVICE void operator()(int64_t /*thread*/) const {
    if (*other != 0) *error_word = 1;
  }
};

}  // namespace lacuna::cuda
