#pragma once

// How a device reports a bad index without the host waiting for it.
//
// The kernel that checks a user's indices replaces a bad one by a harmless one, sets its device's
// error word, and describes the fault in host memory. While the word is set, kernels that would
// change a parameter do nothing. After each wait the host looks at the description, which costs no
// further copy, and throws.

#include <cstdint>

#include "lacuna/tensor/runtime/internal/fault.h"

namespace lacuna::cuda {

/// What a kernel leaves for the host.
struct FaultReport {
  Fault fault;
  uint64_t check;  // the number of the check that found it
  uint32_t is_written;
};

/// Where a checking kernel reports.
struct FaultSink {
  uint32_t* error_word;
  FaultReport* report;
  uint64_t check;
};

/// Numbers a new check on the current device.
FaultSink begin_check();

/// If a device has reported a fault: waits for all devices, clears their error words, and throws.
void raise_reported_fault();

/// Waits for all checks that are queued, and throws if one has failed.
void await_checks();

/// A moment in the sequence of checks. It is zero until the first.
uint64_t check_clock();

/// Whether work that was queued at a moment may have used a bad index that has since been raised.
bool is_spoiled(uint64_t moment);

/// The moment after the last fault was raised, or zero.
uint64_t last_raised_at();

}  // namespace lacuna::cuda
