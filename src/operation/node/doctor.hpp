#pragma once

#include "base/formats/record.hpp"
#include "operation/node/config.hpp"

namespace joulepod {

enum class Fitness { ok, warning, error };

inline constexpr std::array<Named<Fitness>, 3> fitness_names{
    {{"ok", Fitness::ok}, {"warning", Fitness::warning}, {"error", Fitness::error}}};
constexpr const auto& names_of(Fitness /*value*/) { return fitness_names; }

struct Checkup {
  std::string check;
  Fitness severity = Fitness::ok;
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

  void add(std::string check, Fitness severity, std::string message, std::string remedy = "");
  /// An "ok" if `holds`, and otherwise the fault with its remedy.
  void expect(const char* check, bool holds, std::string good, Fitness severity, std::string bad,
              std::string remedy);
};

/// Checks what joulepod needs of this node. It changes nothing.
std::vector<Checkup> check_node(const NodeSettings& settings);

}  // namespace joulepod
