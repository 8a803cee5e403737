#pragma once

#include <string>
#include <vector>

#include "planning/study/evaluator.hpp"

namespace joulepod::study {

enum class RowFormat { none, csv, json };

/// Rows as lines of CSV or objects of JSON, with the same names and every digit.
class RowWriter {
 public:
  RowWriter(const Space& space, RowFormat format);

  /// What comes before the first row. In JSON that opens the object and its list of rows.
  [[nodiscard]] std::string opening() const;
  /// `number` counts from 1 in the whole study; `first` is set for the first row of this output.
  void append(const Row& row, std::uint64_t number, bool first, std::string& text) const;
  /// Closes the list of JSON rows, and goes on with the members of the object `rest`.
  static std::string json_closing(std::string_view rest);
  /// One row alone, with no number.
  [[nodiscard]] std::string object(const Row& row) const;

 private:
  /// A parameter that none of the usual columns shows.
  struct Extra {
    std::size_t parameter = 0;
    std::string name;
  };

  template <class Cell>
  void for_each_cell(const Row& row, const Cell& cell) const;

  const Space& space_;
  RowFormat format_;
  std::vector<Extra> extras_;
};

}  // namespace joulepod::study
