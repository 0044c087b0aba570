// copy_checkpoint FROM TO: loads a safetensors file and saves it again, for
// safetensors_round_trip.py.

#include <exception>
#include <iostream>
#include <stdexcept>

#include "lacuna/lacuna.h"

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: copy_checkpoint FROM TO");
  lacuna::io::save(argv[2], lacuna::io::load(argv[1]));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
