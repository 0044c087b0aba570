#include "examples/support/progress.h"

#include <unistd.h>

#include <iostream>
#include <string>

namespace examples {
namespace {

constexpr int64_t kBarWidth = 30;
constexpr auto kRedrawTime = std::chrono::milliseconds(50);

}  // namespace

Progress::Progress(int64_t finished, int64_t epochs)
    : finished_(finished), epochs_(epochs), on_terminal_(isatty(STDOUT_FILENO) != 0) {}

void Progress::finish_epoch(double loss) {
  const Clock::time_point now = Clock::now();
  const bool is_last = ++finished_ == epochs_;
  if (!is_last && (!on_terminal_ || now - last_drawn_ < kRedrawTime)) return;
  last_drawn_ = now;

  if (on_terminal_) {
    const int64_t filled = kBarWidth * finished_ / epochs_;
    std::cout << "\r\033[K[" << std::string(filled, '#') << std::string(kBarWidth - filled, '.')
              << "] ";
  }
  std::cout << "epoch " << finished_ << '/' << epochs_ << ", loss " << std::defaultfloat << loss
            << std::fixed << ", " << std::chrono::duration<double>(now - start_).count() << " s"
            << (is_last ? "\n" : "") << std::flush;
}

}  // namespace examples
