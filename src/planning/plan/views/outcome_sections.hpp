#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/formats/sheet.hpp"
#include "model/hardware/catalog.hpp"
#include "model/site/site_views.hpp"
#include "planning/plan/objective.hpp"

// The words and tables that `when` and both kinds of plan share, for the terminal and the page
// alike.
namespace joulepod {

/// "1.02 t CO2e", "3.40 MWh" or "412 EUR".
std::string amount_of(const Footprint& footprint, Objective objective, const Site& site);
/// "Start now" or "Start Sun 2024-07-07 16:00 UTC".
std::string start_words(const Outcome& recommended, const Goal& goal, Instant now,
                        bool sentence_goes_on = true);
/// "1.02 t CO2e, 58.0% less than the baseline"
std::string saving_words(const Outcome& baseline, const Outcome& recommended, const Goal& goal,
                         const Site& site);

/// One change on the way from the baseline to the recommended plan.
struct PlanLever {
  std::string_view key;
  std::string_view label;
  const Outcome& before;
  const Outcome& after;
};
using PlanLevers = std::array<PlanLever, 3>;

/// What each lever saves, beside what was chosen for it.
Sheet lever_sheet(const PlanLevers& levers, const std::array<std::string, 3>& choices,
                  Objective traded, const Site& site);
/// "wait 3 h" or "start now".
std::string wait_words(const Outcome& recommended, const Goal& goal);
/// "It takes about ...", with the 80% range and the deadline.
std::string timing_words(const Outcome& recommended, Duration shortest, Duration longest,
                         const Goal& goal);

/// What the reader should know about the window, and about data that the outcomes lack.
/// `at_once` differs from `recommended` only in starting at the earliest time.
std::vector<std::string> start_notes(const Outcome& at_once, const Outcome& recommended,
                                     Instant latest_start, const Goal& goal, const Site& site);

/// Where the figures come from: `own` rows, then GPU power, the calibration and the site.
Sheet sources_sheet(const std::vector<std::vector<std::string>>& own, const GpuSpec& gpu,
                    const std::optional<std::string>& calibration, const Site& site);
/// A line that names the calibration; empty without one.
std::string calibration_text_line(const std::optional<std::string>& calibration);
/// The sbatch line that runs `script`.
std::string sbatch_command(std::vector<std::string> options, bool later, std::string script);

}  // namespace joulepod
