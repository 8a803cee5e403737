#include "planning/study/space.hpp"

#include <algorithm>
#include <numeric>

namespace joulepod::study {

std::uint64_t Space::size() const {
  std::uint64_t points = 1;
  for (const Parameter& parameter : parameters) points *= parameter.values.size();
  return points;
}

Point Space::point(std::uint64_t index) const {
  Point choices(parameters.size());
  for (std::size_t left = parameters.size(); left > 0; --left) {
    const std::size_t count = parameters[left - 1].values.size();
    choices[left - 1] = index % count;
    index /= count;
  }
  return choices;
}

Point Space::reference() const {
  Point choices(parameters.size());
  std::ranges::transform(parameters, choices.begin(), &Parameter::reference);
  return choices;
}

std::uint64_t Space::key(const Point& point, std::initializer_list<Part> parts) const {
  // Each `own` at most doubles the count, so the limits on points and parameters keep it in range.
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (std::ranges::find(parts, parameters[i].part) != parts.end())
      number = number * (parameters[i].values.size() + 1) + point[i];
  }
  return number;
}

Selection Space::all(const std::function<bool(const Parameter&)>& wanted) const {
  Selection found;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (wanted(parameters[i])) found.push_back(i);
  }
  return found;
}

Selection Space::all_of(Part part) const {
  return all([part](const Parameter& parameter) { return parameter.part == part; });
}

std::optional<std::size_t> Space::find(std::string_view key) const {
  const Selection found = all([&](const Parameter& parameter) {
    return parameter.path.substr(parameter.path.rfind('.') + 1) == key;
  });
  return found.empty() ? std::nullopt : std::optional(found.front());
}

Space::Slice Space::slice(const Point& centre, const Selection& varied, std::size_t most) const {
  Slice result{.points = {centre}};
  std::vector<std::size_t>& shape = result.shape;
  for (const std::size_t i : varied) shape.push_back(parameters[i].values.size());
  while (std::reduce(shape.begin(), shape.end(), std::size_t{1}, std::multiplies()) > most) {
    std::size_t& longest = *std::ranges::max_element(shape);
    longest -= std::max<std::size_t>(1, longest / 8);
    result.sampled = true;
  }
  for (std::size_t axis = 0; axis < varied.size(); ++axis) {
    const std::size_t last = parameters[varied[axis]].values.size() - 1;
    std::vector<Point> wider;
    wider.reserve(result.points.size() * shape[axis]);
    for (Point point : result.points) {
      for (std::size_t step = 0; step < shape[axis]; ++step) {
        if (shape[axis] > 1 || last == 0)
          point[varied[axis]] = step * last / std::max<std::size_t>(1, shape[axis] - 1);
        wider.push_back(point);
      }
    }
    result.points = std::move(wider);
  }
  return result;
}

}  // namespace joulepod::study
