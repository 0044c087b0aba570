#include "tests/simulator/timeline.h"

#include <algorithm>
#include <utility>

namespace lacuna::simulator {

void Clock::advance(size_t stream, int64_t tick) {
  if (stream >= ticks_.size()) ticks_.resize(stream + 1);
  ticks_[stream] = std::max(ticks_[stream], tick);
}

void Clock::join(const Clock& other) {
  for (size_t stream = 0; stream < other.ticks_.size(); ++stream) advance(stream, other[stream]);
}

bool Clock::covers(const Clock& other) const {
  for (size_t stream = 0; stream < other.ticks_.size(); ++stream) {
    if (other[stream] > (*this)[stream]) return false;
  }
  return true;
}

void Timeline::push(const Clock& known, std::function<void()> work) {
  clock_.join(known);
  clock_.advance(number_, queued() + 1);
  work_.push_back(std::move(work));
}

void Timeline::run_until(int64_t tick) {
  for (; finished_ < tick; ++finished_) {
    if (work_.front()) work_.front()();
    work_.pop_front();
  }
}

}  // namespace lacuna::simulator
