#pragma once

#include <array>
#include <span>

#include "inputs/sacct/sacct.hpp"

namespace joulepod {

/// Turns the cells of sacct's rows into jobs, by the names in its header.
class SacctColumns {
 public:
  SacctColumns(std::span<const std::string_view> header, const TimeHints& hints);

  [[nodiscard]] std::size_t width() const { return free_text_.size(); }
  /// Text that a user wrote, which may hold the separator or a line break.
  [[nodiscard]] bool is_free_text(std::size_t column) const { return free_text_[column]; }
  [[nodiscard]] std::string_view id_in(std::span<const std::string_view> cells) const;
  /// Fails without the columns that are required, and warns if there are no dates.
  [[nodiscard]] Result<void> check(Warnings& warnings) const;
  [[nodiscard]] bool is_step(std::span<const std::string_view> cells) const;
  [[nodiscard]] Result<SacctJob> job_in(std::span<const std::string_view> cells) const;
  [[nodiscard]] bool knows_date_order() const { return order_.has_value(); }
  /// From a date in the row that can be read in only one way.
  void learn_date_order(std::span<const std::string_view> cells);
  [[nodiscard]] bool read_local_times() const { return read_local_times_; }

 private:
  enum Field {
    id,
    raw_id,
    cluster,
    name,
    user,
    account,
    partition,
    state,
    submit,
    start,
    end,
    elapsed,
    time_limit,
    time_limit_raw,
    node_list,
    nodes,
    tres,
    gres,
    energy,
    field_count
  };

  [[nodiscard]] std::string_view cell(std::span<const std::string_view> cells, Field field) const;
  [[nodiscard]] Result<std::optional<TimeZone::Instants>> time_in(std::string_view text) const;
  Result<void> read_times(std::span<const std::string_view> cells, SacctJob& job) const;

  std::array<std::optional<std::size_t>, field_count> columns_;
  std::vector<bool> free_text_;
  TimeZone zone_;
  std::optional<DateOrder> order_;
  mutable bool read_local_times_ = false;
};

/// A bare number, or [D-]HH:MM:SS. Empty for a word such as UNLIMITED.
Result<std::optional<Duration>> sacct_span(std::string_view text, Duration bare_unit);

}  // namespace joulepod
