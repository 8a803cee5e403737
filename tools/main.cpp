#include <array>
#include <cstdio>

#include "base/core/named.hpp"
#include "refit.hpp"

int main(int argc, char** argv) try {
  using namespace joulepod;
  constexpr std::array<Named<Result<void> (*)(const Folders&)>, 5> steps{
      {{"curves", refit_curves},
       {"links", refit_links},
       {"training", refit_training},
       {"serving", refit_serving},
       {"sites", refit_typical_profiles}}};
  if (argc != 4) {
    fmt::print(stderr,
               "usage: joulepod-refit curves|links|training|serving|sites DATA_FOLDER "
               "PROJECT_FOLDER\n");
    return 2;
  }
  const auto done = parse_named(steps, argv[1], "step").and_then([&](auto step) {
    return step({.data = argv[2], .project = argv[3]});
  });
  if (!done) fmt::print(stderr, "error: {}\n", done.error().message);
  return done ? 0 : 1;
} catch (const std::exception& error) {
  static_cast<void>(std::fputs(error.what(), stderr));
  return 1;
}
