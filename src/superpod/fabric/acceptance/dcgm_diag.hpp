#pragma once

#include <string>
#include <vector>

#include "base/formats/text_file.hpp"

// The results of `dcgmi diag`, as a table or as JSON, from DCGM 2 to 4.
namespace joulepod {

/// In rising order of concern.
enum class DiagStatus { skip, pass, warn, fail };

struct DiagTest {
  std::string name;
  /// "Deployment" holds the checks of the software; the others load the hardware.
  std::string category;
  /// The worst of its GPUs'.
  DiagStatus status = DiagStatus::skip;
  /// Those that failed or warned, where the output names them.
  std::vector<std::string> gpus;
  /// DCGM's own explanation.
  std::string detail;
};

struct DiagRun {
  std::string where;
  /// Known where pdsh or clush put it before each line.
  std::string host;
  std::vector<DiagTest> tests;
};

bool is_dcgm_diag(std::string_view text);
Result<std::vector<DiagRun>> read_dcgm_diag(const TextFile& file);

}  // namespace joulepod
