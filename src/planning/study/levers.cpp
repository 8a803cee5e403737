#include "planning/study/levers.hpp"

#include <algorithm>
#include <cmath>

namespace joulepod::study {
namespace {

/// Only feasible points count, unless there are none.
void add_lever(const std::string& name, const Selection& varied, const Space& space,
               Evaluator& evaluator, const Point& centre, std::vector<Lever>& levers) {
  const Space::Slice slice = space.slice(centre, varied, most_in_slice);
  std::vector<Row> rows = rows_with_footprints(evaluator, slice.points);
  if (std::ranges::any_of(rows, &Row::feasible))
    std::erase_if(rows, [](const Row& row) { return !row.feasible(); });
  if (slice.points.size() < 2 || rows.empty()) return;

  const Row& best = *std::ranges::min_element(rows, {}, &Row::score);
  const Row& worst = *std::ranges::max_element(rows, {}, &Row::score);
  std::vector<std::string> names;
  for (const std::size_t i : varied) names.push_back(printable(space.parameters[i].name));
  const auto values = [&](const Row& row) {
    std::vector<std::string> texts;
    for (const std::size_t i : varied)
      texts.push_back(printable(space.parameters[i].text(row.point[i])));
    return join(texts, ", ");
  };
  levers.push_back({.name = name,
                    .varied = join(names, ", "),
                    .best = values(best),
                    .worst = values(worst),
                    .least = best.score(),
                    .most = worst.score(),
                    .sampled = slice.sampled});
}

std::string_view group_of(const Parameter& parameter) {
  if (parameter.part == Part::job) return "schedule";
  if (parameter.part == Part::start) return "start";
  if (parameter.part == Part::cooling || contains(parameter.path, "weather")) return "cooling";
  return parameter.path.ends_with(".site") ? "site" : "grid";
}

}  // namespace

std::vector<Row> rows_with_footprints(Evaluator& evaluator, const std::vector<Point>& points) {
  std::vector<Row> rows;
  for (const Point& point : points) {
    if (Row row = evaluator.row(point); row.footprint) rows.push_back(std::move(row));
  }
  return rows;
}

std::string describe(const Space& space, const Point& point, const Selection& parameters) {
  std::vector<std::string> parts;
  for (const std::size_t i : parameters)
    parts.push_back(space.parameters[i].name + ' ' + space.parameters[i].text(point[i]));
  return printable(join(parts, ", "));
}

std::vector<Lever> grouped_levers(const Space& space, Evaluator& evaluator, const Point& centre) {
  std::vector<Lever> levers;
  for (const char* group : {"schedule", "site", "grid", "cooling", "start"}) {
    add_lever(group, space.all([&](const Parameter& p) { return group_of(p) == group; }), space,
              evaluator, centre, levers);
  }
  return levers;
}

std::vector<Lever> single_levers(const Space& space, Evaluator& evaluator, const Point& centre) {
  std::vector<Lever> levers;
  for (std::size_t i = 0; i < space.parameters.size(); ++i)
    add_lever(printable(space.parameters[i].name), {i}, space, evaluator, centre, levers);
  return levers;
}

void rank_levers(std::vector<Lever>& levers) {
  std::ranges::stable_sort(levers, std::greater(),
                           [](const Lever& lever) { return lever.ratio().value_or(HUGE_VAL); });
}

}  // namespace joulepod::study
