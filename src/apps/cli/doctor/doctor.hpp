#pragma once

#include "apps/config/config.hpp"
#include "base/formats/record.hpp"

namespace joulepod {

enum class CheckLevel { ok, warning, error };

inline constexpr std::array<Named<CheckLevel>, 3> check_level_names{
    {{"ok", CheckLevel::ok}, {"warning", CheckLevel::warning}, {"error", CheckLevel::error}}};
constexpr const auto& names_of(CheckLevel /*value*/) { return check_level_names; }

struct Checkup {
  std::string check;
  CheckLevel severity = CheckLevel::ok;
  std::string message;
  /// Empty where nothing is wrong.
  std::string remedy;
};

void fields(auto& field, Like<Checkup> auto& checkup) {
  field("check", checkup.check);
  field("severity", checkup.severity);
  field("message", checkup.message);
  field("remedy", checkup.remedy);
}

/// Collects the doctor's findings.
struct Checkups {
  std::vector<Checkup> list;

  void add(std::string check, CheckLevel severity, std::string message, std::string remedy = "");
  /// An "ok" if `holds`, and otherwise the fault with its remedy.
  void expect(const char* check, bool holds, std::string good, CheckLevel severity, std::string bad,
              std::string remedy);
};

/// Checks what joulepod needs of this node. It changes nothing.
std::vector<Checkup> check_node(const NodeSettings& settings);

}  // namespace joulepod
