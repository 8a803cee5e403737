// The entry point for libFuzzer. scripts/fuzz names the parser in $JOULEPOD_PARSER.

#include <cstdint>
#include <cstdlib>

#include "fuzz/parsers.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const name = std::getenv("JOULEPOD_PARSER");
  static const auto parser = joulepod::test::all_parsers().at(name == nullptr ? "" : name);
  parser({reinterpret_cast<const char*>(data), size});
  return 0;
}
