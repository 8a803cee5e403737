#include "operation/ledger/tally.hpp"

namespace joulepod {

Tally Tally::of(const UsageGroup& usage, const UsageKind& kind, const FactorIndex& factors,
                double embodied_per_hour) {
  const auto real = [](std::int64_t amount) { return static_cast<double>(amount); };
  const Amounts& amounts = usage.amounts;
  Tally t;
  t[rows] = 1;
  t[rows_with_gpu_energy] = kind.gpu_method != Method::unknown ? 1 : 0;
  t[rows_with_host_energy] = kind.host_method != Method::unknown ? 1 : 0;
  const bool has_other_gap = kind.gpu_method == Method::unknown && amounts.gpu_ms > 0;
  t[rows_lacking_host_energy] = kind.host_method == Method::unknown && !has_other_gap ? 1 : 0;
  t[simulated_rows] = kind.simulated ? 1 : 0;
  t[watched_rows] = kind.use != Use::job || is_gpu_reading(kind.gpu_method) ? 1 : 0;
  t[gpu_s] = real(amounts.gpu_ms) / 1000;
  t[unknown_gpu_s] = kind.gpu_method == Method::unknown ? t[gpu_s] : 0;
  t[unseen_gpu_s] = kind.gpu_method == Method::unseen ? t[gpu_s] : 0;
  t[throttled_s] = real(amounts.throttled_ms.value_or(0)) / 1000;
  t[throttle_known_s] = amounts.throttled_ms ? t[gpu_s] : 0;
  t[gpu_mj] = real(amounts.gpu_mj);
  t[host_mj] = real(amounts.host_mj);
  t[measured_mj] = (is_measured(kind.gpu_method) ? t[gpu_mj] : 0) + real(amounts.host_measured_mj);

  const double it_mj = t[gpu_mj] + t[host_mj];
  const Multipliers priced = factors.weigh(usage.segments);
  t[typical_mj] = priced.typical;
  t[measured_pue_mj] = priced.measured_pue;
  t[facility_mj] = priced.facility;
  t[distribution_mj] = priced.distribution;
  t[water_l] = priced.water_l / 1000;
  t[cost] = priced.cost / 1000;
  t[carbon_kg] = priced.carbon_kg / 1000;
  t[embodied_kg] =
      t[gpu_s] == 0 || kind.gpu_method == Method::unknown ? 0 : t[gpu_s] / 3600 * embodied_per_hour;
  t[market_carbon_kg] = NAN;
  if (const auto& contracts = factors.factors().contracts) {
    const Energy facility = t[facility_mj] / 1000 * units::J;
    const double grid = factors.factors().sources.basis == Basis::marginal ? NAN : t[carbon_kg];
    const double rest = contracts->residual ? facility * *contracts->residual / units::kg : grid;
    t[market_carbon_kg] = contracts->share * (facility * contracts->intensity / units::kg) +
                          (contracts->share < 1 ? (1 - contracts->share) * rest : 0);
  }

  if (kind.use == Use::idle) {
    t[idle_mj] = it_mj;
    t[idle_carbon_kg] = t[carbon_kg];
  } else if (kind.use == Use::unattributed) {
    t[unattributed_mj] = it_mj;
  } else {
    t[job_mj] = it_mj;
    t[job_gpu_s] = t[gpu_s];
    t[classified_gpu_s] = kind.activity == Activity::unknown ? 0 : t[gpu_s];
    t[wasted_gpu_s] = is_waste(kind.activity) ? t[gpu_s] : 0;
    t[wasted_mj] = is_waste(kind.activity) ? it_mj : 0;
    // SCI is for each GPU-hour, so a job with no GPU has no part in it.
    t[job_carbon_kg] = amounts.gpu_ms > 0 ? t[carbon_kg] : 0;
    t[job_embodied_kg] = t[embodied_kg];
  }
  return t;
}

std::optional<double> Tally::known(Sum sum) const {
  const bool between_jobs = sum == idle_mj || sum == idle_carbon_kg || sum == unattributed_mj;
  if (between_jobs && sums_[watched_rows] == 0) return std::nullopt;
  if ((sum == wasted_gpu_s || sum == wasted_mj) && sums_[classified_gpu_s] == 0)
    return std::nullopt;
  return std::isnan(sums_[sum]) ? std::nullopt : std::optional(sums_[sum]);
}

bool Tally::has_energy() const {
  return sums_[rows_with_gpu_energy] != 0 || sums_[gpu_mj] != 0 || sums_[host_mj] != 0;
}

std::optional<Energy> Tally::energy(Sum sum) const {
  return has_energy() && known(sum) ? std::optional(sums_[sum] / 1000 * units::J) : std::nullopt;
}

std::optional<Energy> Tally::gpu_energy() const {
  return sums_[rows_with_gpu_energy] == 0 && sums_[gpu_mj] == 0 ? std::nullopt : energy(gpu_mj);
}

std::optional<Energy> Tally::host_energy() const {
  return sums_[rows_with_host_energy] == 0 && sums_[host_mj] == 0 ? std::nullopt : energy(host_mj);
}

std::optional<Energy> Tally::it_energy() const {
  return has_energy() ? std::optional((sums_[gpu_mj] + sums_[host_mj]) / 1000 * units::J)
                      : std::nullopt;
}

std::optional<double> Tally::hours(Sum sum) const {
  return known(sum) ? std::optional(sums_[sum] / 3600) : std::nullopt;
}

std::optional<Mass> Tally::mass(Sum sum) const {
  return has_energy() && known(sum) ? std::optional(sums_[sum] * units::kg) : std::nullopt;
}

std::optional<double> Tally::share_of_it(Sum sum) const {
  const double it_mj = sums_[gpu_mj] + sums_[host_mj];
  return it_mj > 0 && known(sum) ? std::optional(sums_[sum] / it_mj) : std::nullopt;
}

FiledFigures Tally::figures() const {
  const auto in = [](const auto& amount, auto unit) {
    return amount ? std::optional(*amount / unit) : std::nullopt;
  };
  return {.gpu_hours = sums_[gpu_s] / 3600,
          .it_energy_kwh = in(it_energy(), units::kWh),
          .facility_energy_kwh = in(energy(facility_mj), units::kWh),
          .carbon_kg = in(mass(carbon_kg), units::kg),
          .market_carbon_kg = in(mass(market_carbon_kg), units::kg),
          .embodied_carbon_kg = in(mass(embodied_kg), units::kg),
          .water_l = has_energy() ? known(water_l) : std::nullopt,
          .cost = has_energy() ? known(cost) : std::nullopt};
}

Evidence Tally::evidence() const {
  if (sums_[simulated_rows] > 0) return Evidence::simulated;
  if (!has_energy()) return Evidence::unknown;
  const double share = share_of_it(measured_mj).value_or(1);
  // A share above 0.9995 is shown as 100.0%.
  if (share > 0.9995 && sums_[unknown_gpu_s] == 0) return Evidence::measured;
  return share > 0 ? Evidence::partly_measured : Evidence::estimated;
}

void Tally::forget_carbon() {
  for (const Sum sum : {carbon_kg, job_carbon_kg, idle_carbon_kg}) sums_[sum] = NAN;
}

}  // namespace joulepod
