#pragma once

#include <array>
#include <string>
#include <vector>

#include "formats/sheet.hpp"
#include "plan/when.hpp"

// The words and tables that `plan` and `when` share, for the terminal and the page alike.
namespace joulepod {

/// "1.02 t CO2e", "3.40 MWh" or "412 EUR".
std::string amount_of(const Footprint& footprint, Objective objective, const Site& site);
std::string format_cost(const std::optional<Money>& cost, const Site& site);
/// "-4.1%", or nothing where either figure is unknown.
std::string change_of(std::optional<double> from, std::optional<double> to);

template <Dimension D>
std::string change_of(const std::optional<Quantity<D>>& from,
                      const std::optional<Quantity<D>>& to) {
  return from && to ? change_of(from->base(), to->base()) : "";
}

/// "Start now" or "Start Sun 2024-07-07 16:00 UTC".
std::string start_words(const Outcome& recommended, const Goal& goal, Instant now);
/// "1.02 t CO2e, 58.0% less than the baseline"
std::string saving_words(const Outcome& baseline, const Outcome& recommended, const Goal& goal,
                         const Site& site);

/// Baseline, recommended and the change, a figure a row.
Sheet comparison(const Outcome& baseline, const Outcome& recommended, const Site& site);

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
/// A list for the terminal, after a blank line; empty if there is no note.
std::string notes_text(const std::vector<std::string>& notes);

/// Where the outcomes rest on a forecast or a typical profile, for lack of data.
std::vector<std::string> data_notes(const Site& site, Period used);
/// What the reader should know about the window, and about data that the outcomes lack.
/// `at_once` differs from `recommended` only in starting at the earliest time.
std::vector<std::string> start_notes(const Outcome& at_once, const Outcome& recommended,
                                     Instant latest_start, const Goal& goal, const Site& site);

/// Where the grid, price, weather and cooling figures come from.
Sheet site_sources(const Site& site);

}  // namespace joulepod
