#include <cstdio>

#include "cli/command.hpp"

int main(int argc, char** argv) try {
  using namespace joulepod;
  return Command::main(argc, argv, [](const Command& root) {
    add_plan(root);
    add_when(root);
    add_predict(root);
    add_catalog(root);
  });
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "error: %s\n", error.what()));
  return 1;
}
