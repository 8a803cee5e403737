// Seven of the plant's constants are moved, by Levenberg and Marquardt's method, to minimise
//
//     Σ over hours of weight × huber(modelled PUE / metered PUE − 1)  +  Σ (move / its prior)²

#include "planning/calibrate/cooling_fit.hpp"

#include <Eigen/Dense>
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/formats/toml.hpp"
#include "base/formats/values.hpp"

namespace joulepod {
namespace {

enum PlantMove {
  fixed_overhead,
  proportional_overhead,
  supply_shift,
  dry_bulb_weight,
  room_fan,
  water_rise,
  chiller_power,
  plant_move_count
};

/// In the order of `PlantMove`.
constexpr std::array<std::string_view, plant_move_count> plant_prior_keys{
    "fixed_overhead", "proportional_overhead", "supply_shift_k",      "dry_bulb_weight",
    "room_fan_pa",    "water_rise_k",          "chiller_power_factor"};

/// More hours make the fit slower, and no better.
constexpr std::size_t most_fitted_hours = 1000;
/// An hour that errs by more than this, as during maintenance, counts in proportion and not
/// squared.
constexpr double huber_threshold = 0.02;

struct PlantPriors {
  std::array<double, plant_move_count> spread{};
  double day_noise = 0;
};

Result<PlantPriors> load_plant_priors() {
  const TomlTable table = TRY(TomlTable::built_in("calibration.toml")).table("cooling");
  PlantPriors priors{.day_noise = table.need("day_noise", number_in(1e-6, 1))};
  for (std::size_t i = 0; i < plant_prior_keys.size(); ++i)
    priors.spread[i] = table.need(plant_prior_keys[i], number_in(1e-6, 100));
  TRY(table.finish());
  return priors;
}

double modelled_pue(const CoolingPlant& plant, const MeteredHour& hour) {
  const Overhead extra = overhead(plant, hour.air, hour.it);
  return 1 + (extra.cooling + extra.distribution) / hour.it;
}

double mean_metered_pue(std::span<const MeteredHour> hours) {
  Energy it;
  Energy facility;
  for (const MeteredHour& hour : hours) {
    it += hour.it * hour.period.length();
    facility += hour.facility * hour.period.length();
  }
  return facility / it;
}

class PlantFitter {
 public:
  PlantFitter(const CoolingPlant& given, const PlantPriors& priors,
              std::span<const MeteredHour> hours)
      : given_(given), priors_(priors) {
    Power peak;
    for (const MeteredHour& hour : hours) {
      mean_it_ += hour.it / static_cast<double>(hours.size());
      peak = std::max(peak, hour.it);
    }
    capacity_ = std::max(peak, given.capacity.value_or(mean_it_ / std::max(given.load, 0.02)));
    // A stride with no factor in common with 24 takes every hour of the day.
    std::size_t stride = (hours.size() + most_fitted_hours - 1) / most_fitted_hours;
    while (stride % 2 == 0 || stride % 3 == 0) ++stride;
    for (std::size_t i = 0; i < hours.size(); i += stride) hours_.push_back(hours[i]);
    weight_ = std::sqrt(static_cast<double>(stride) / 24) / priors.day_noise;
  }

  /// It is for the mean load, as plans and reports use a plant.
  [[nodiscard]] CoolingPlant fit() const {
    // With the chillers off in every hour, nothing would pull their threshold into range.
    Eigen::VectorXd best;
    for (const double shift : {0.0, -1.5}) {
      Eigen::VectorXd moves = Eigen::VectorXd::Zero(plant_move_count);
      moves[supply_shift] = shift;
      moves = minimised(moves);
      if (best.size() == 0 || misses(moves).squaredNorm() < misses(best).squaredNorm())
        best = moves;
    }
    CoolingPlant plant = given_;
    plant.design = design_at(best);
    plant.load = mean_it_ / capacity_;
    if (plant.capacity) plant.capacity = capacity_;
    return plant;
  }

 private:
  /// `moves` are in standard deviations. Every constant stays in the range that a site file allows.
  [[nodiscard]] PlantDesign design_at(const Eigen::VectorXd& moves) const {
    const auto move = [&](PlantMove which) { return moves[which] * priors_.spread[which]; };
    PlantDesign design = given_.design;
    // The meters cannot tell losses from cooling, so what exceeds the given losses is cooling.
    const auto share_out = [](double change, double& loss, double& cooling) {
      const double total = std::max(0.0, loss + cooling + change);
      loss = std::min(loss, total);
      cooling = std::min(total - loss, 2.0);
    };
    share_out(move(fixed_overhead), design.fixed_loss, design.fixed_cooling);
    share_out(move(proportional_overhead), design.proportional_loss, design.proportional_cooling);
    design.air_supply_c = std::clamp(design.air_supply_c + move(supply_shift), 0.0, 40.0);
    design.liquid_supply_c = std::clamp(design.liquid_supply_c + move(supply_shift), 0.0, 60.0);
    design.dry_bulb_weight = std::clamp(design.dry_bulb_weight + move(dry_bulb_weight), 0.0, 1.0);
    design.room_fan_pa = std::min(design.room_fan_pa * std::exp(move(room_fan)), 5e3);
    design.water_rise_k = std::clamp(design.water_rise_k * std::exp(move(water_rise)), 1.0, 30.0);
    design.chiller_power_factor =
        std::clamp(design.chiller_power_factor * std::exp(move(chiller_power)), 0.1, 10.0);
    return design;
  }

  /// Their squares add up to what is minimised.
  [[nodiscard]] Eigen::VectorXd misses(const Eigen::VectorXd& moves) const {
    CoolingPlant plant = given_;
    plant.design = design_at(moves);
    plant.load = 0;
    plant.capacity = capacity_;
    Eigen::VectorXd all(std::ssize(hours_) + plant_move_count);
    double* next = all.data();
    for (const MeteredHour& hour : hours_) {
      const double miss = modelled_pue(plant, hour) * (hour.it / hour.facility) - 1;
      const double size = std::abs(miss);
      const double robust =
          size < huber_threshold ? size : std::sqrt(huber_threshold * (2 * size - huber_threshold));
      *next++ = weight_ * std::copysign(robust, miss);
    }
    std::copy_n(moves.data(), plant_move_count, next);
    return all;
  }

  [[nodiscard]] Eigen::VectorXd minimised(Eigen::VectorXd moves) const {
    constexpr int most_steps = 30;
    constexpr double nudge = 1e-5;
    Eigen::VectorXd now = misses(moves);
    double damping = 1;
    for (int step = 0; step < most_steps; ++step) {
      Eigen::MatrixXd slopes(now.size(), plant_move_count);
      for (int i = 0; i < plant_move_count; ++i) {
        Eigen::VectorXd nudged = moves;
        nudged[i] += nudge;
        slopes.col(i) = (misses(nudged) - now) / nudge;
      }
      const Eigen::MatrixXd curvature = slopes.transpose() * slopes;
      const Eigen::VectorXd gradient = slopes.transpose() * now;
      const double before = now.squaredNorm();
      while (now.squaredNorm() >= before && damping < 1e9) {
        Eigen::MatrixXd damped = curvature;
        damped.diagonal().array() += damping;
        const Eigen::VectorXd tried = moves - damped.ldlt().solve(gradient);
        const Eigen::VectorXd after = misses(tried);
        const bool is_better = after.squaredNorm() < before;
        damping *= is_better ? 0.2 : 8;
        if (!is_better) continue;
        moves = tried;
        now = after;
      }
      if (!(now.squaredNorm() < 0.999 * before)) break;
    }
    return moves;
  }

  const CoolingPlant& given_;
  const PlantPriors& priors_;
  std::vector<MeteredHour> hours_;
  Power mean_it_;
  Power capacity_;
  double weight_ = 1;
};

/// As reports use a plant, at its stated load whatever the IT draws.
void add_errors_of(CoolingPlant plant, std::span<const MeteredHour> hours, MeanError& error) {
  plant.capacity.reset();
  for (const MeteredHour& hour : hours)
    error.add(modelled_pue(plant, hour) * (hour.it / hour.facility));
}

}  // namespace

Result<CoolingFit> fit_cooling(const CoolingPlant& given, std::span<const MeteredHour> hours) {
  const PlantPriors priors = TRY(load_plant_priors());
  CoolingFit fit{.plant = PlantFitter(given, priors, hours).fit()};
  add_errors_of(given, hours, fit.unfitted);
  for (std::size_t fold = 0; fold < cooling_folds; ++fold) {
    const std::size_t begin = hours.size() * fold / cooling_folds;
    const std::size_t end = hours.size() * (fold + 1) / cooling_folds;
    const std::span<const MeteredHour> left_out = hours.subspan(begin, end - begin);
    std::vector<MeteredHour> others(hours.begin(), left_out.begin());
    others.insert(others.end(), left_out.end(), hours.end());
    add_errors_of(PlantFitter(given, priors, others).fit(), left_out, fit.held_out);
    const double constant_pue = mean_metered_pue(others);
    for (const MeteredHour& hour : left_out)
      fit.constant_held_out.add(constant_pue * (hour.it / hour.facility));
  }

  PlantFit facts{.period = {hours.front().period.begin, hours.back().period.end},
                 .hours = fit.held_out.count(),
                 .measured_pue = mean_metered_pue(hours),
                 .held_out_error = fit.held_out.value().value_or(NAN),
                 .coldest_c = HUGE_VAL,
                 .warmest_c = -HUGE_VAL};
  for (const MeteredHour& hour : hours) {
    facts.coldest_c = std::min(facts.coldest_c, hour.air.dry_bulb_c);
    facts.warmest_c = std::max(facts.warmest_c, hour.air.dry_bulb_c);
  }
  fit.plant.fit = facts;
  return fit;
}

}  // namespace joulepod
