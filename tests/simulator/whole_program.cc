// Linked into any program, this runs it on simulated devices, and fails it if it breaks their
// rules.

#include <cstdlib>
#include <iostream>

#include "tests/simulator/simulator.h"

namespace {

const struct Simulation {
  Simulation() { lacuna::simulator::install(); }

  ~Simulation() {
    const auto violations = lacuna::simulator::take_violations();
    for (const std::string& violation : violations) std::cerr << violation << '\n';
    if (!violations.empty()) std::_Exit(EXIT_FAILURE);
  }
} kSimulation;

}  // namespace
