#pragma once

#include "formats/record.hpp"
#include "node/config.hpp"

namespace joulepod {

enum class Severity { ok, warning, error };

inline constexpr std::array<Named<Severity>, 3> severity_names{
    {{"ok", Severity::ok}, {"warning", Severity::warning}, {"error", Severity::error}}};
constexpr const auto& names_of(Severity /*value*/) { return severity_names; }

struct Checkup {
  std::string check;
  Severity severity = Severity::ok;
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

/// Checks what joulepod needs of this node. It changes nothing.
std::vector<Checkup> check_node(const NodeSettings& settings);

}  // namespace joulepod
