// A user's program for several processes. Each prints the sum of all their numbers, counted from 1.

#include <exception>
#include <iostream>

#include "lacuna/lacuna.h"
#include "lacuna/train/distributed/distributed.h"

int main() try {
  const auto group = lacuna::distributed::ProcessGroup::world();
  const lacuna::Tensor sum = group.all_reduce(lacuna::ones(1) * (group.rank() + 1));
  std::cout << "sum " << sum.item<double>() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
