#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "planning/study/values.hpp"

namespace joulepod::study {

/// The parts of a point, each worked out once for all the points that share it. Rows come in this
/// order, so the costliest part changes the least often.
enum class Part { job, site, cooling, start };

/// A key of the study file that [sweep] varies.
struct Parameter {
  /// As [sweep] spells it, and from the top of the file: "tp" and "layout.tp".
  std::string name;
  std::string path;
  std::string place;
  Part part = Part::job;
  Values values;
  /// The value that the file gives it outside [sweep].
  std::optional<std::string> own;

  /// A choice is an index of `values`, or one past them for `own`.
  [[nodiscard]] std::size_t reference() const { return own ? values.size() : 0; }
  [[nodiscard]] std::string text(std::size_t choice) const {
    return choice < values.size() ? values.text(choice) : own.value_or("");
  }
};

/// One choice for each parameter.
using Point = std::vector<std::size_t>;
/// Some of a space's parameters, by their positions.
using Selection = std::vector<std::size_t>;

/// Every combination of the parameters' values.
struct Space {
  std::vector<Parameter> parameters;

  [[nodiscard]] std::uint64_t size() const;
  /// The last parameter changes fastest.
  [[nodiscard]] Point point(std::uint64_t index) const;
  /// The file's own values, or a parameter's first where it gives none.
  [[nodiscard]] Point reference() const;
  /// The same for two points exactly when they agree in these parts.
  [[nodiscard]] std::uint64_t key(const Point& point, std::initializer_list<Part> parts) const;

  [[nodiscard]] Selection all(const std::function<bool(const Parameter&)>& wanted) const;
  [[nodiscard]] Selection all_of(Part part) const;
  /// The parameter whose path ends in this key.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view key) const;

  struct Slice {
    std::vector<Point> points;
    /// How many values of each varied parameter it has.
    std::vector<std::size_t> shape;
    /// Set if there were too many, so that evenly spaced ones stand for them.
    bool sampled = false;
  };
  /// The points that differ from `centre` only in `varied`; about `most` of them at the most.
  [[nodiscard]] Slice slice(const Point& centre, const Selection& varied, std::size_t most) const;
};

/// A key that can be swept.
struct SweepableKey {
  std::string path;
  Part part = Part::job;
};

/// Reads [sweep]. A parameter that `pinned` overrides is left out.
Result<Space> read_space(const TomlTable& file, const std::vector<SweepableKey>& keys,
                         const std::vector<TomlOverride>& pinned);

}  // namespace joulepod::study
