#pragma once

#include <string>
#include <vector>

#include "superpod/fabric/acceptance/acceptance.hpp"

// The results of `dcgmi diag`, as a table or as JSON, from DCGM 2 to 4.
namespace joulepod {

/// DCGM's deployment tests check the software. All its other categories load the hardware.
enum class DiagCategory { hardware, deployment, metadata };

struct DiagTest {
  std::string name;
  DiagCategory category = DiagCategory::hardware;
  /// The worst of its GPUs'. A skipped test is not judged.
  Grade status = Grade::not_judged;
  /// Those that failed or warned, where the output names them.
  std::vector<std::string> gpus;
  /// DCGM's own explanation.
  std::string detail;
};

struct DiagReport {
  std::string where;
  /// Known where pdsh or clush put it before each line.
  std::string host;
  std::vector<DiagTest> tests;
};

bool is_dcgm_diag(std::string_view text);
Result<std::vector<DiagReport>> read_dcgm_diag(const TextFile& file);

}  // namespace joulepod
