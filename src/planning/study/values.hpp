#pragma once

#include <string>
#include <vector>

#include "base/formats/toml.hpp"

namespace joulepod::study {

/// Evenly spaced numbers with one unit, or times. They are made when asked for, and never stored.
struct Range {
  double from = 0;
  /// Added for each next value, or multiplied if `geometric`.
  double step = 1;
  bool geometric = false;
  /// A double, since a range can be far too long to count.
  double count = 1;
  std::string unit;
  /// The numbers are seconds since 1970.
  bool times = false;
};

/// What one parameter takes, as the user would type each value.
class Values {
 public:
  /// A list, or a table of `from`, `to` and one of `step`, `factor` and `count`.
  /// Mistakes are reported by the file's `finish`.
  static Values read(const TomlTable& table, const std::string& key);

  [[nodiscard]] double count() const;
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(count()); }
  [[nodiscard]] std::string text(std::size_t index) const;
  /// All values are valid if these are: the whole of a list, or a few of a range.
  [[nodiscard]] std::vector<std::size_t> indices_to_check() const;

 private:
  std::vector<std::string> list_;
  Range range_;
};

/// False for a table that only leads to keys further down, as `layout` does in `layout.tp`.
bool is_range(const TomlTable& table);

}  // namespace joulepod::study
