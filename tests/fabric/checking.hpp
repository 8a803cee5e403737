#pragma once

#include "superpod/fabric/checks/check.hpp"
#include "support/made_up_fabric.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

inline CheckReport checked(const Words& texts, Warnings* warnings = nullptr,
                           CheckRequest request = {}) {
  Warnings ignored;
  for (const std::string& text : texts) request.files.push_back({"dump.txt", text});
  return must(check_fabric(request, warnings != nullptr ? *warnings : ignored));
}

inline CheckReport checked(const MadeUpFabric& fabric) { return checked({fabric.ibnetdiscover()}); }

inline std::string cable_list_of(const MadeUpFabric& fabric) {
  std::string text = "from,from_port,to,to_port,rate\n";
  for (const Cable& cable : fabric.cables) {
    text += fmt::format("{},{},{},{},{}\n", cable.lower.device, cable.lower.port,
                        cable.upper.device, cable.upper.port, cable.rate);
  }
  return text;
}

/// "kind: message" for each finding.
inline Words findings_of(const CheckReport& report) {
  Words lines;
  for (const Finding& finding : report.findings) {
    lines.push_back(
        fmt::format("{}: {}", name_in(finding_kind_names, finding.kind), finding.message));
  }
  return lines;
}

inline Words findings_of(const JsonInput& json) {
  Words lines;
  for (const JsonInput& finding : json.at("findings")) {
    lines.push_back(json_text(finding["kind"]) + ": " + json_text(finding["message"]));
  }
  return lines;
}

/// Matches a finding of this kind that says all of `parts`.
inline ::testing::Matcher<std::string> finding(const std::string& kind, const Words& parts = {}) {
  ::testing::Matcher<std::string> matcher = ::testing::StartsWith(kind + ": ");
  for (const std::string& part : parts) matcher = AllOf(matcher, HasSubstr(part));
  return matcher;
}

}  // namespace joulepod::test
