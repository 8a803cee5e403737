#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/formats/json.hpp"
#include "base/formats/sheet.hpp"
#include "model/pod/cluster.hpp"
#include "model/site/fault_cost.hpp"
#include "superpod/fabric/checks/check.hpp"

// The report of `pod check`.
namespace joulepod {

/// What the faults cost a job.
struct PricedFaults {
  FaultCost cost;
  Cluster cluster;
  Site site;
};

Json check_json(const CheckReport& report, const std::optional<PricedFaults>& priced = {});
std::string check_text(const CheckReport& report, const std::optional<PricedFaults>& priced);
std::string check_html(const CheckReport& report, const std::optional<PricedFaults>& priced,
                       const Warnings& warnings);

// The parts that the text and the HTML report share.
std::string check_headline(const CheckReport& report);
/// What was read, and what it was judged by.
Sheet check_facts(const CheckReport& report);
Sheet verdict_sheet(const std::vector<Verdict>& verdicts);
std::string fault_cost_headline(const PricedFaults& priced);
Sheet fault_cost_sheet(const PricedFaults& priced);
std::string fault_cost_note(const PricedFaults& priced);

}  // namespace joulepod
