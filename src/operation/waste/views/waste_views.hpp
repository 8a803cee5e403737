#pragma once

#include "base/formats/json.hpp"
#include "operation/waste/waste.hpp"

namespace joulepod {

Json waste_json(const WasteReport& report, const Warnings& warnings);
std::string waste_csv(const WasteReport& report, WasteRanking ranking);
/// These two have every ranking, unless `only` names one.
std::string waste_text(const WasteReport& report, std::optional<WasteRanking> only);
std::string waste_html(const WasteReport& report, std::optional<WasteRanking> only,
                       const Warnings& warnings);

// What they share.
/// A sum over no usage is 0 where `is_none` says that there was none, and otherwise unknown.
FiledFigures waste_figures(const Tally& tally, bool is_none, const WasteReport& report);
std::string_view waste_evidence(const WasteReport& report);
std::vector<std::string> waste_notes(const WasteReport& report);

}  // namespace joulepod
