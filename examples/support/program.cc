#include "examples/support/program.h"

#include <getopt.h>

#include <algorithm>
#include <charconv>
#include <iomanip>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <utility>

#include "lacuna/lacuna.h"

namespace examples {
namespace {

constexpr int kUsageError = 2;

std::vector<Flag> flags_of(const Program& program) {
  std::vector<Flag> flags = program.own_flags;
  flags.insert(flags.end(),
               {{"device", "D", "cpu", "cpu, cuda or cuda:N"},
                {"seed", "N", "0", "of all random numbers"},
                {"threads", "N", "0", "for CPU kernels; 0 is all that there are"},
                {"epochs", "N", std::to_string(program.default_epochs),
                 "passes over the training data, those resumed included"},
                {"save", "FILE", "", "write a checkpoint there, every minute and at the end"},
                {"resume", "FILE", "", "go on from a checkpoint of a run with the same flags"},
                {"curve", "FILE", "", "draw the loss of each epoch there, as SVG"}});
  return flags;
}

void print_help(const Program& program) {
  std::cout << "usage: " << program.name << " [FLAGS]\n\n"
            << program.summary << "\n\n"
            << std::left;
  for (const auto& [name, placeholder, fallback, help] : flags_of(program)) {
    std::cout << "  --" << std::setw(14) << name + (' ' + std::string(placeholder)) << help
              << (fallback.empty() ? "" : " (default: " + fallback + ")") << '\n';
  }
}

// Nothing, if help is asked for.
std::optional<Flags> parse(const std::vector<Flag>& flags, int argc, char** argv) {
  std::map<std::string, std::string> values;
  std::vector<option> options;
  for (const Flag& flag : flags) {
    values[flag.name] = flag.fallback;
    options.push_back({flag.name, required_argument, nullptr, 0});
  }
  options.push_back({"help", no_argument, nullptr, 'h'});
  options.push_back({});
  for (int found = 0, index = 0;
       (found = getopt_long(argc, argv, "h", options.data(), &index)) != -1;) {
    if (found == 'h') return std::nullopt;
    if (found == '?') throw std::invalid_argument("those are not its flags");
    values[flags[index].name] = optarg;
  }
  if (optind < argc)
    throw std::invalid_argument(std::string("unexpected argument ") + argv[optind]);
  return Flags(std::move(values));
}

std::string describe(lacuna::Device device) {
  if (!device.is_cpu()) return device.str();
  return std::to_string(lacuna::get_num_threads()) + " threads, " +
         std::string(lacuna::cpu::name(lacuna::cpu::active_isa()));
}

}  // namespace

int64_t Flags::count(const std::string& name) const {
  const std::string_view digits = text(name);
  int64_t number = -1;
  if (std::from_chars(digits.begin(), digits.end(), number).ptr != digits.end() || number < 0) {
    throw std::invalid_argument("--" + name + " needs a whole number that is not negative, not \"" +
                                text(name) + '"');
  }
  return number;
}

int Program::run(int argc, char** argv) const try {
  const std::optional<Flags> flags = parse(flags_of(*this), argc, argv);
  if (!flags) {
    print_help(*this);
    return 0;
  }
  const lacuna::Device device = lacuna::resolve(flags->text("device"));
  const lacuna::DefaultDeviceGuard where(device);
  if (const int64_t threads = flags->count("threads"))
    lacuna::set_num_threads(static_cast<int>(std::min<int64_t>(threads, 1024)));
  std::cout << std::fixed << std::setprecision(3) << name << " on " << describe(device) << '\n';
  lacuna::manual_seed(flags->count("seed"));
  train(*flags);
  return 0;
} catch (const std::invalid_argument& error) {
  std::cerr << name << ": " << error.what() << "; see --help\n";
  return kUsageError;
} catch (const std::exception& error) {
  std::cerr << name << ": " << error.what() << '\n';
  return 1;
}

}  // namespace examples
