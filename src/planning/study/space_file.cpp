// The [sweep] table: which keys it names, and whether the study is within the limits.

#include <algorithm>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "planning/study/space.hpp"

namespace joulepod::study {
namespace {

/// `name` is a whole path, or its end if only one path ends so.
Result<SweepableKey> key_named(const std::string& name, const std::vector<SweepableKey>& keys) {
  // The rows call the number of GPUs `parallelism`, whichever model the job has.
  const auto has_gpus = std::ranges::find(keys, "training.gpus", &SweepableKey::path);
  if (name == "parallelism" && has_gpus != keys.end()) return *has_gpus;

  std::vector<std::string> fitting;
  std::vector<std::string> known;
  for (const SweepableKey& key : keys) {
    if (key.path == name) return key;
    if (key.path.ends_with('.' + name) || (name == "model" && key.path == "model.preset"))
      fitting.push_back(key.path);
    known.push_back(
        printable(contains(name, ".") ? key.path : key.path.substr(key.path.rfind('.') + 1)));
  }
  if (fitting.size() == 1) return *std::ranges::find(keys, fitting.front(), &SweepableKey::path);
  if (!fitting.empty()) {
    return bad_input("{} could be several keys; write one of: {}", quote(name),
                     printable(join(fitting, ", ")));
  }
  if (has_gpus != keys.end()) known.emplace_back("parallelism");
  return bad_input("unknown parameter {} in [sweep]; {}", quote(name), suggest(name, known));
}

std::optional<std::string> own_value(TomlTable table, std::string_view path) {
  const auto names = split(path, '.');
  for (std::size_t i = 0; i + 1 < names.size(); ++i) table = table.table(names[i]);
  const std::vector<std::string> values = table.list(names.back());
  return values.size() == 1 ? std::optional(values.front()) : std::nullopt;
}

/// Adds the table's entries with their names, places and values.
void collect_entries(const TomlTable& table, const std::string& prefix,
                     std::vector<Parameter>& entries) {
  for (const std::string& key : table.keys()) {
    if (entries.size() > limits::study_parameters) return;
    if (table.has_table(key) && !is_range(table.table(key)) && !table.table(key).keys().empty()) {
      collect_entries(table.table(key), prefix + key + '.', entries);
    } else {
      entries.push_back(
          {.name = prefix + key, .place = table.where(key), .values = Values::read(table, key)});
    }
  }
}

Result<void> check_size(const Space& space, const std::string& place) {
  double points = 1;
  std::vector<std::string> factors;
  const auto spelt = [](double count) {
    return count < 1e18 ? fmt::format("{:.0f}", count) : fmt::format("{:.3g}", count);
  };
  for (const Parameter& parameter : space.parameters) {
    points *= parameter.values.count();
    factors.push_back(
        fmt::format("{} of {}", spelt(parameter.values.count()), printable(parameter.name)));
  }
  if (points <= static_cast<double>(limits::study_points)) return {};
  return bad_input(
      "{}: the sweep has {} points ({}), past the limit of {}; take larger steps, or split it "
      "into several studies",
      place, spelt(points), join(factors, " \u00d7 "), limits::study_points);
}

}  // namespace

Result<Space> read_space(const TomlTable& file, const std::vector<SweepableKey>& keys,
                         const std::vector<TomlOverride>& pinned) {
  const TomlTable table = file.reread().table("sweep");
  std::vector<Parameter> entries;
  collect_entries(table, "", entries);
  if (entries.size() > limits::study_parameters) {
    return bad_input("{}: [sweep] has more than the limit of {} parameters; remove some",
                     entries.back().place, limits::study_parameters);
  }
  TRY(table.finish());

  Space space;
  for (Parameter& parameter : entries) {
    const SweepableKey key = TRY(located(parameter.place, key_named(parameter.name, keys)));
    if (std::ranges::count(pinned, key.path, &TomlOverride::path) > 0) continue;
    if (std::ranges::count(space.parameters, key.path, &Parameter::path) > 0) {
      return bad_input("{}: {} is swept twice; remove one", parameter.place, quote(key.path));
    }
    parameter.path = key.path;
    parameter.part = key.part;
    parameter.own = own_value(file.reread(), key.path);
    space.parameters.push_back(std::move(parameter));
  }
  TRY(check_size(space, file.where("sweep")));
  std::ranges::stable_sort(space.parameters, {}, &Parameter::part);
  return space;
}

}  // namespace joulepod::study
