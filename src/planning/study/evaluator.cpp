#include "planning/study/evaluator.hpp"

#include "base/core/limits.hpp"
#include "base/formats/human.hpp"

namespace joulepod::study {
namespace {

std::string missed_goal(const JobFigures& job, const StartPart& goal) {
  if (goal.power_limit && job.peak_it() > *goal.power_limit) {
    return fmt::format("its peak of {} is over the power limit of {}", format(job.peak_it()),
                       format(*goal.power_limit));
  }
  if (const Instant finish = goal.start + job.makespan; goal.deadline && finish > *goal.deadline)
    return fmt::format("it finishes {} after the deadline", format(finish - *goal.deadline));
  return "";
}

}  // namespace

double score_of(const Footprint& footprint) {
  return footprint.carbon ? *footprint.carbon / units::kg : footprint.facility / units::kWh;
}

double Row::score() const { return score_of(footprint.value()); }

Row Evaluator::row(const Point& point) {
  Row result{.point = point, .job = jobs_.get(study_.space().key(point, {Part::job}), [&] {
               return study_.job(point);
             })};
  result.fault = result.job.fault;
  if (const Result<void> placed = place(result); !placed && result.feasible())
    result.fault = placed.error().message;
  return result;
}

Result<void> Evaluator::place(Row& row) {
  const Space& space = study_.space();
  const Point& point = row.point;
  auto& site = sites_.get(space.key(point, {Part::site}), [&] { return study_.site(point); });
  if (!site) return Failure(site.error());
  row.grid = site->grid;
  if (site->site.grid) row.basis = site->site.grid->basis;
  if (site->site.tariff) row.currency = site->site.tariff->currency;

  const auto& cooling = coolings_.get(space.key(point, {Part::site, Part::cooling}),
                                      [&] { return study_.cooling(point, *site); });
  if (!cooling) return Failure(cooling.error());
  row.liquid_fraction =
      cooling->liquid_fraction ? cooling->liquid_fraction : row.job.liquid_fraction;
  if (std::holds_alternative<ModelledCooling>(site->site.cooling))
    row.liquid_fraction = row.liquid_fraction.value_or(0);
  if (cooling->rack && row.liquid_fraction)
    row.rack_cooled = *row.liquid_fraction + 1e-12 >= cooling->rack->least_liquid_fraction();

  const auto& when =
      starts_.get(space.key(point, {Part::start}), [&] { return study_.start(point); });
  if (!when) return Failure(when.error());
  row.start = when->text;

  const std::optional<JobFigures>& job = row.job.figures;
  if (!job || job->makespan > limits::planning_window) return {};
  if (job->makespan < 1e-3 * units::s) return bad_input("it takes under a millisecond");
  apply_cooling(*cooling, row.liquid_fraction.value_or(0), site->site);
  last_site_ = &site->site;
  row.footprint = footprint(job->load(), site->site, when->start);
  if (row.feasible()) row.fault = missed_goal(*job, *when);
  return {};
}

}  // namespace joulepod::study
