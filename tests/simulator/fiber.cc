#include "tests/simulator/fiber.h"

#include <ucontext.h>

#include <cstdlib>

// Sanitizers would take these jumps for the end of the frames that they leave.
#define LACUNA_JUMPS __attribute__((noinline, no_sanitize("address", "thread", "undefined")))

namespace lacuna::simulator {
namespace {

// These two may not be inlined into the function that sets the place. Nor may they be its tail
// calls, which would end its frame; a function that never returns is not called so.
[[noreturn]] LACUNA_JUMPS void jump_to(void** place) { __builtin_longjmp(place, 1); }

[[noreturn]] LACUNA_JUMPS void enter(void (*entry)(), std::byte* stack, size_t bytes) {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {.ss_sp = stack, .ss_flags = 0, .ss_size = bytes};
  context.uc_link = nullptr;
  makecontext(&context, entry, 0);
  setcontext(&context);
  std::abort();
}

}  // namespace

LACUNA_JUMPS void Fiber::start(void (*entry)(), std::byte* stack, size_t bytes) {
  if (__builtin_setjmp(place_) == 0) enter(entry, stack, bytes);
}

LACUNA_JUMPS void Fiber::switch_to(Fiber& other) {
  if (__builtin_setjmp(place_) == 0) jump_to(other.place_);
}

}  // namespace lacuna::simulator
