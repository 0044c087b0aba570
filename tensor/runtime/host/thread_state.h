#pragma once

// The thread state that a worker copies from its caller, and the state that it must not inherit.

#include <cfenv>
#include <csignal>

#include "lacuna/tensor/support/scoped.h"

namespace lacuna::cpu {

/// How a thread rounds, and whether it flushes tiny numbers to zero. Workers follow their caller in
/// this, or results would depend on who computed them.
struct ArithmeticMode {
#ifdef __x86_64__
  static ArithmeticMode of_this_thread() { return {__builtin_ia32_stmxcsr()}; }
  void adopt() const { __builtin_ia32_ldmxcsr(state); }

  unsigned state;
#else
  static ArithmeticMode of_this_thread() {
    ArithmeticMode mode;
    std::fegetenv(&mode.state);
    return mode;
  }
  void adopt() const { std::fesetenv(&state); }

  std::fenv_t state;
#endif
};

/// Threads that start in its scope never get the program's signals, other than for their own faults
/// and for profiling.
class SignalsBlocked : Scoped {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF}) sigdelset(&all, fault);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_;
};

}  // namespace lacuna::cpu
