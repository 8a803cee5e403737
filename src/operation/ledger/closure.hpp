#pragma once

#include "operation/ledger/factors.hpp"

namespace joulepod {

/// By the kind of group that a report asks for, which is empty for any kind, and then by node: the
/// group that the node's usage counts in.
using NodeGroupings = std::map<std::string, std::map<std::string, std::string>>;

/// A period whose figures are frozen.
struct Closure {
  Period period;
  /// It counts the rows that the ledger had in this epoch.
  std::int64_t epoch = 0;
  Instant closed;
  std::string closed_by;
  /// The site's at that time. The days and months within the period stay in it.
  std::string timezone = "UTC";
};

/// The main figures of some usage, as a closed period files them. Each is empty if it is unknown.
struct FiledFigures {
  std::int64_t jobs = 0;
  double gpu_hours = 0;
  std::optional<double> it_energy_kwh;
  std::optional<double> facility_energy_kwh;
  std::optional<double> carbon_kg;
  std::optional<double> market_carbon_kg;
  std::optional<double> embodied_carbon_kg;
  std::optional<double> water_l;
  std::optional<double> cost;
};

void fields(auto& field, Like<FiledFigures> auto& figures) {
  field("jobs", figures.jobs);
  field("gpu_hours", figures.gpu_hours);
  field("it_energy_kwh", figures.it_energy_kwh);
  field("facility_energy_kwh", figures.facility_energy_kwh);
  field("carbon_kg", figures.carbon_kg);
  field("market_carbon_kg", figures.market_carbon_kg);
  field("embodied_carbon_kg", figures.embodied_carbon_kg);
  field("water_l", figures.water_l);
  field("cost", figures.cost);
}

/// The lasting record of a closure that was undone.
struct Reopening {
  Closure closure;
  Instant reopened;
  std::string reopened_by;
  std::string reason;
  FiledFigures total;
  std::map<std::string, FiledFigures> accounts;
};

void fields(auto& field, Like<Reopening> auto& reopening) {
  field("from", reopening.closure.period.begin);
  field("to", reopening.closure.period.end);
  field("closed_at", reopening.closure.closed);
  field("closed_by", reopening.closure.closed_by);
  field("reopened_at", reopening.reopened);
  field("reopened_by", reopening.reopened_by);
  field("reason", reopening.reason);
  field("filed", reopening.total);
  field("filed_by_account", reopening.accounts);
}

}  // namespace joulepod
