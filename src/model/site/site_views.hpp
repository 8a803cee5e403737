#pragma once

#include "base/formats/json.hpp"
#include "base/formats/sheet.hpp"
#include "model/site/outcome.hpp"

// A site and its footprints as text and JSON. The JSON keys are part of the public interface.
namespace joulepod {

std::string format_cost(const std::optional<Money>& cost, const Site& site);

/// Baseline, recommended and the change, a figure a row.
Sheet comparison(const Outcome& baseline, const Outcome& recommended, const Site& site);

/// Where the outcomes rest on a forecast or a typical profile, for lack of data.
std::vector<std::string> data_notes(const Site& site, Period used);

/// Where the grid, price, weather and cooling figures come from.
Sheet site_sources(const Site& site);

Json site_json(const Site& site, Period window);

}  // namespace joulepod
