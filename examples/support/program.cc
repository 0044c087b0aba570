#include "examples/support/program.h"

#include <getopt.h>

#include <array>
#include <charconv>
#include <exception>
#include <iomanip>
#include <iostream>
#include <stdexcept>

#include "lacuna/lacuna.h"

namespace examples {
namespace {

constexpr int kUsageError = 2;

int64_t parse_count(std::string_view flag, std::string_view text) {
  int64_t count = -1;
  if (std::from_chars(text.begin(), text.end(), count).ptr != text.end() || count < 0) {
    throw std::invalid_argument(std::string(flag) +
                                " needs a whole number that is not negative, not \"" +
                                std::string(text) + '"');
  }
  return count;
}

std::string describe(lacuna::Device device) {
  if (!device.is_cpu()) return device.str();
  return std::to_string(lacuna::get_num_threads()) + " threads, " +
         std::string(lacuna::cpu::name(lacuna::cpu::active_isa()));
}

void print_help(const Program& program) {
  std::cout << "usage: " << program.name << " [FLAGS]\n\n" << program.summary << "\n\n";
  if (!program.data_files.empty()) {
    std::cout << "  --data DIR   a folder with " << program.data_files << "\n"
              << "               (default: generated data)\n";
  }
  if (!program.default_out.empty()) {
    std::cout << "  --out FILE   where the picture goes (default: " << program.default_out << ")\n";
  }
  std::cout << "  --device D   cpu, cuda or cuda:N (default: cpu)\n"
            << "  --seed N     of all random numbers (default: 0)\n"
            << "  --epochs N   passes over the training data (default: " << program.default_epochs
            << ")\n";
}

}  // namespace

int Program::run(int argc, char** argv) const try {
  constexpr std::array<option, 7> kOptions = {{{"out", required_argument, nullptr, 'o'},
                                               {"data", required_argument, nullptr, 'd'},
                                               {"device", required_argument, nullptr, 'v'},
                                               {"seed", required_argument, nullptr, 's'},
                                               {"epochs", required_argument, nullptr, 'e'},
                                               {"help", no_argument, nullptr, 'h'}}};
  Flags flags = {.data = "", .out = std::string(default_out), .epochs = default_epochs};
  for (int flag = 0; (flag = getopt_long(argc, argv, "h", kOptions.data(), nullptr)) != -1;) {
    if (flag == '?' || (flag == 'd' && data_files.empty()) || (flag == 'o' && default_out.empty()))
      throw std::invalid_argument("those are not its flags");
    if (flag == 'd') flags.data = optarg;
    if (flag == 'o') flags.out = optarg;
    if (flag == 'v') flags.device = optarg;
    if (flag == 's') flags.seed = parse_count("--seed", optarg);
    if (flag == 'e') flags.epochs = parse_count("--epochs", optarg);
    if (flag == 'h') {
      print_help(*this);
      return 0;
    }
  }
  if (optind < argc)
    throw std::invalid_argument(std::string("unexpected argument ") + argv[optind]);

  const lacuna::Device device = lacuna::resolve(flags.device);
  const lacuna::DefaultDeviceGuard where(device);
  std::cout << std::fixed << std::setprecision(3) << name << " on " << describe(device) << '\n';
  lacuna::manual_seed(flags.seed);
  train(flags);
  return 0;
} catch (const std::invalid_argument& error) {
  std::cerr << name << ": " << error.what() << "; see --help\n";
  return kUsageError;
} catch (const std::exception& error) {
  std::cerr << name << ": " << error.what() << '\n';
  return 1;
}

}  // namespace examples
