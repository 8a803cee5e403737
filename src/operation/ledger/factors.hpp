#pragma once

#include <cmath>
#include <functional>
#include <set>
#include <span>

#include "model/hardware/catalog.hpp"
#include "model/site/footprint.hpp"
#include "operation/ledger/accounting_config.hpp"
#include "operation/ledger/stored_demand.hpp"
#include "operation/ledger/usage_group.hpp"

namespace joulepod {

constexpr const auto& names_of(Basis /*value*/) { return basis_names; }

/// The factors on IT energy that footprint() gives, from `begin` until the next stretch.
struct Stretch {
  Instant begin;
  double pue = 1;
  /// The part of PUE − 1 that is lost in distribution.
  std::optional<double> distribution;
  std::optional<double> g_per_kwh;
  std::optional<double> litres_per_it_kwh;
  std::optional<double> price_per_kwh;
  /// The intensity comes from a typical profile, since none is recorded.
  bool typical = false;
  /// It is not stored: a closed period takes its PUE from the readings of its epoch.
  bool pue_is_measured = false;
};

void fields(auto& field, Like<Stretch> auto& stretch) {
  field("start", stretch.begin);
  field("pue", stretch.pue);
  field("distribution_share", stretch.distribution);
  field("carbon_g_per_kwh", stretch.g_per_kwh);
  field("water_l_per_it_kwh", stretch.litres_per_it_kwh);
  field("price_per_kwh", stretch.price_per_kwh);
  field("typical", stretch.typical);
}

/// Where factors come from, in words.
struct FactorSources {
  std::string site;
  std::optional<std::string> grid;
  std::optional<std::string> typical_grid;
  std::optional<Basis> basis;
  std::string cooling;
  std::optional<std::string> price;
  std::optional<std::string> currency;
  std::string embodied;

  bool operator==(const FactorSources&) const = default;
};

void fields(auto& field, Like<FactorSources> auto& sources) {
  field("site", sources.site);
  field("grid", sources.grid);
  field("typical_grid", sources.typical_grid);
  field("basis", sources.basis);
  field("cooling", sources.cooling);
  field("price", sources.price);
  field("currency", sources.currency);
  field("embodied", sources.embodied);
}

/// Everything that turns a period's usage into a report. Closing the period stores it.
struct Factors {
  FactorSources sources;
  std::vector<Stretch> stretches;
  Instant end;
  std::optional<Contracts> contracts;
  /// For one GPU, by the name that it has in usage rows. Unknown for the others.
  std::map<std::string, double> embodied_kg_per_hour;
  std::vector<StoredDemandCharge> demand;
  /// Of their months and hours.
  std::string demand_timezone = "UTC";
  /// False if nobody named a site, so that the PUE is a guess and there is no grid.
  bool named = false;
  /// A provider failed, so something stands in for its data.
  bool provisional = false;
};

void fields(auto& field, Like<Factors> auto& factors) {
  field("sources", factors.sources);
  field("stretches", factors.stretches);
  field("end", factors.end);
  field("contracts", factors.contracts);
  field("embodied_kg_per_gpu_hour", factors.embodied_kg_per_hour);
  field("demand_charges", factors.demand);
  field("demand_timezone", factors.demand_timezone);
}

Factors factors_of(Site site, Period period, const AccountingConfig& config, const Catalog& catalog,
                   const std::set<std::string>& gpu_models);

/// Gives the factors for a period and for the GPUs in a ledger.
using FactorSource =
    std::function<Result<Factors>(Period, const std::set<std::string>& gpu_models)>;

/// Means over a period, for each joule of IT energy. What is unknown is NaN, which spreads to any
/// sum that it enters.
struct Multipliers {
  double facility = 0;
  double distribution = 0;
  double carbon_kg = 0;
  double water_l = 0;
  double cost = 0;
  double typical = 0;
  double measured_pue = 0;
};

/// Factors in a form that is quick to apply to usage.
class FactorIndex {
 public:
  explicit FactorIndex(Factors factors);

  [[nodiscard]] const Factors& factors() const { return factors_; }
  [[nodiscard]] Multipliers mean_over(Period period) const;
  /// The sum of each segment's millijoules times its mean factors.
  [[nodiscard]] Multipliers weigh(std::span<const Segment> segments) const;

 private:
  Factors factors_;

  /// Where each stretch ends. The last has no end.
  std::vector<std::int64_t> ends_ms_;
  std::vector<Multipliers> values_;
};

}  // namespace joulepod
