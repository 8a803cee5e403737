#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/core/named.hpp"

namespace joulepod {

/// An error costs jobs speed or hosts, and fails the check. A warning costs nothing yet.
enum class Severity { error, warning, info };

inline constexpr std::array<Named<Severity>, 3> severity_names{
    {{"error", Severity::error}, {"warning", Severity::warning}, {"info", Severity::info}}};

/// Where to go. A part that does not apply is empty, or 0.
struct FaultPlace {
  std::string host{};
  std::string adapter{};
  std::string switch_name{};
  int port = 0;
};

/// One cause, however many links or hosts it touches.
struct Finding {
  /// In snake case, and stable: "narrow_link".
  std::string kind;
  Severity severity = Severity::error;
  /// What is wrong, as a sentence that names the host, switch and port.
  std::string message;
  /// What to do, as a sentence.
  std::string action;
  /// The first is the main one.
  std::vector<FaultPlace> places{};
  /// The devices of the checked graph that a drawing should mark.
  std::vector<int> devices{};
  /// How many links, or adapters, the cause affects.
  int count = 1;
};

using Findings = std::vector<Finding>;

}  // namespace joulepod
