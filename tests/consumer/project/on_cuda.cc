// A user's program that asks for a GPU, and prints why there is none if that fails.

#include <exception>
#include <iostream>

#include "lacuna/lacuna.h"

int main() {
  try {
    const lacuna::Tensor x = lacuna::ones(3).to(lacuna::kCUDA);
    std::cout << "ran on " << x.device() << '\n';
  } catch (const std::exception& error) {
    std::cout << error.what() << '\n';
  }
}
