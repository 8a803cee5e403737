#include "inputs/sacct/sacct.hpp"

#include <random>

#include "base/core/text.hpp"
#include "base/os/process.hpp"
#include "inputs/sacct/sacct_row.hpp"
#include "inputs/site/provider_json.hpp"

namespace joulepod {
namespace {

using Cells = std::vector<std::string_view>;
constexpr std::size_t most_named_rows = 10;
constexpr std::size_t most_extra_cells = 256;
constexpr int most_tries = 2000;
constexpr int most_lines_in_a_row = 64;

class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] std::string_view peek() const { return rest_.substr(0, rest_.find('\n')); }
  std::string_view next() {
    const std::string_view line = peek();
    rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
    ++number_;
    return line;
  }

 private:
  std::string_view rest_;
  int number_ = 0;
};

void split_cells(std::string_view row, std::string_view separator, Cells& cells) {
  cells.clear();
  for (std::size_t at = row.find(separator); at != std::string::npos; at = row.find(separator)) {
    cells.push_back(row.substr(0, at));
    row.remove_prefix(at + separator.size());
  }
  cells.push_back(row);
}

std::string_view spanning(std::string_view first, std::string_view last) {
  return {first.data(), static_cast<std::size_t>(last.data() + last.size() - first.data())};
}

/// Leaves `lines` after the header.
std::optional<std::string_view> find_sacct_header(Lines& lines) {
  while (!lines.done() && lines.number() < 20) {
    const std::string_view line = lines.next();
    // A pasted command line names the columns too.
    if (contains(fold(line.substr(0, 4096)), "jobid") && !contains(line, "sacct ")) return line;
  }
  return std::nullopt;
}

class SacctReader {
 public:
  SacctReader(const TextFile& file, const TimeHints& hints, Warnings& warnings,
              const std::function<void(SacctJob&)>& visit)
      : file_(file), hints_(hints), warnings_(warnings), visit_(visit), lines_(file.text) {}

  Result<std::size_t> read() {
    const auto header = find_sacct_header(lines_);
    if (!header)
      return bad_input("{}: no line names JobID; run sacct without --noheader", file_.name);
    const std::string_view rule = trim(lines_.peek());
    // sacct quotes nothing, so such a file has been through a spreadsheet.
    if (contains(*header, "|") && !header->starts_with('"')) {
      TRY(read_parsable(*header));
    } else if (rule.starts_with("--") && rule.find_first_not_of("- ") == std::string::npos) {
      TRY(read_fixed_width(*header));
    } else {
      TRY(read_table(*header));
    }
    if (steps_ > 0 && jobs_ + refused_ == 0) {
      return bad_input(
          "{}: every row is a step, as each id has a point in it; run sacct with -X, and keep ids "
          "as text in a spreadsheet",
          file_.name);
    }
    if (columns_->read_local_times() && !hints_.zone) {
      warnings_.push_back(
          file_.name +
          ": its times name no zone, so this machine's is taken; --timezone says otherwise");
    }
    if (refused_ > most_named_rows) {
      warnings_.push_back(fmt::format("{}: {} rows in all are left out", file_.name, refused_));
    }
    return refused_;
  }

 private:
  Result<void> use_header(const Cells& header) {
    columns_.emplace(header, hints_);
    return located(fmt::format("{}:{}", file_.name, lines_.number()), columns_->check(warnings_));
  }

  bool skips_step(const Cells& cells) {
    const bool step = columns_->is_step(cells);
    if (step) ++steps_;
    return step;
  }

  void take(const Cells& cells, const std::function<std::string()>& place, Result<SacctJob> job) {
    if (job) {
      ++jobs_;
      if (job->energy) job->place = place();
      return visit_(*job);
    }
    ++refused_;
    if (refused_ > most_named_rows) return;
    warnings_.push_back(fmt::format("{}: job {} is left out: {}", place(),
                                    quote(columns_->id_in(cells)), job.error().message));
  }

  void take_line(const Cells& cells, int number, Result<SacctJob> job) {
    take(
        cells, [&] { return fmt::format("{}:{}", file_.name, number); }, std::move(job));
  }

  /// Every way to put `cells` under the headings from `column` on, with the extra ones in columns
  /// of free text, that makes a job.
  void add_possible_jobs(const Cells& cells, std::size_t column, int& tries,
                         std::vector<SacctJob>& jobs) const {
    if (cells.size() == columns_->width()) {
      if (auto job = columns_->job_in(cells)) jobs.push_back(std::move(*job));
      return;
    }
    for (; column < columns_->width(); ++column) {
      if (!columns_->is_free_text(column)) continue;
      --tries;
      if (tries < 0) return;
      Cells joined = cells;
      joined[column] = spanning(cells[column], cells[column + 1]);
      joined.erase(joined.begin() + static_cast<long>(column) + 1);
      add_possible_jobs(joined, column, tries, jobs);
    }
  }

  /// sacct does not escape a separator in a user's text. The row counts if all the valid ways to
  /// split it give the same job.
  [[nodiscard]] Result<SacctJob> job_in_wide_row(const Cells& cells) const {
    const auto identity = [](const SacctJob& job) {
      return std::tie(job.id, job.cluster, job.user, job.account, job.partition, job.node_list,
                      job.start, job.end, job.gpus, job.energy);
    };
    std::vector<SacctJob> jobs;
    int tries = cells.size() > columns_->width() + most_extra_cells ? -1 : most_tries;
    add_possible_jobs(cells, 0, tries, jobs);
    const auto differs = [&](const SacctJob& job) {
      return identity(job) != identity(jobs.front());
    };
    if (jobs.empty() || tries < 0 || std::ranges::any_of(jobs, differs)) {
      return bad_input(
          "it has more cells than the header, as from a | in its name or comment; use import "
          "--sacct");
    }
    return jobs.front();
  }

  Result<void> read_parsable(std::string_view header) {
    // ask_sacct() has a separator of its own, between two bars.
    const std::size_t bar = header.find('|');
    const std::string_view separator = header.substr(
        bar, header.substr(bar + 1).starts_with('#') ? header.find('|', bar + 1) - bar + 1 : 1);
    Cells cells;
    split_cells(header, separator, cells);
    TRY(use_header(cells));
    const std::size_t width = columns_->width();
    // sacct --parsable, unlike --parsable2, ends each line with a separator.
    const bool ends_in_text = columns_->is_free_text(width - 1);
    while (!lines_.done()) {
      std::string_view row = lines_.next();
      if (trim(row).empty() || row == header) continue;
      const int number = lines_.number();
      split_cells(row, separator, cells);
      const std::string_view id = columns_->id_in(cells);
      const bool continues_last_row = cells.size() < width &&
                                      !columns_->is_free_text(cells.size() - 1) && ends_in_text &&
                                      (cells.size() < 3 || id.empty() || !is_digit(id.front()));
      if (continues_last_row) continue;
      for (int joins = 0; cells.size() < width && columns_->is_free_text(cells.size() - 1) &&
                          !lines_.done() && joins < most_lines_in_a_row;
           ++joins) {
        row = spanning(row, lines_.next());
        split_cells(row, separator, cells);
      }
      if (skips_step(cells)) continue;
      take_line(cells, number,
                cells.size() == width  ? columns_->job_in(cells)
                : cells.size() > width ? job_in_wide_row(cells)
                                       : bad_input("it has fewer cells than the header"));
    }
    return {};
  }

  Result<void> read_fixed_width(std::string_view header) {
    const std::string_view rule = lines_.next();
    const auto cut = [&](std::string_view line) {
      Cells cells;
      for (std::size_t begin = rule.find('-'); begin != std::string::npos;) {
        const std::size_t end = std::min(rule.find(' ', begin), rule.size());
        cells.push_back(line.substr(std::min(begin, line.size()), end - begin));
        begin = rule.find('-', end);
      }
      return cells;
    };
    TRY(use_header(cut(header)));
    bool cut_short = false;
    while (!lines_.done()) {
      const std::string_view line = lines_.next();
      const Cells cells = cut(line);
      if (trim(line).empty() || line == header || line == rule || skips_step(cells)) continue;
      cut_short = cut_short || contains(line, "+ ") || line.ends_with('+');
      take_line(cells, lines_.number(), columns_->job_in(cells));
    }
    if (cut_short)
      warnings_.push_back(file_.name + ": sacct cut some cells short, at a +; with -P it does not");
    return {};
  }

  Result<void> read_table(std::string_view header) {
    Table table = TRY(Table::parse(file_));
    const bool only_raw = contains(fold(header), "jobidraw") &&
                          !contains(replace_all(fold(header), "jobidraw", ""), "jobid");
    TRY(table.use_header_with(only_raw ? "JobIDRaw" : "JobID"));
    TRY(use_header(Cells(table.header().begin(), table.header().end())));
    const auto cells_of = [&](std::size_t row) {
      Cells cells(columns_->width());
      for (std::size_t column = 0; column < cells.size(); ++column)
        cells[column] = table.cell(row, column);
      return cells;
    };
    // A spreadsheet writes dates in its own order, which one day past the 12th shows.
    for (std::size_t row = 0; row < table.rows() && !columns_->knows_date_order(); ++row)
      columns_->learn_date_order(cells_of(row));
    for (std::size_t row = 0; row < table.rows(); ++row) {
      const Cells cells = cells_of(row);
      if (!skips_step(cells))
        take(
            cells, [&] { return table.where(row); }, columns_->job_in(cells));
    }
    return {};
  }

  const TextFile& file_;
  const TimeHints& hints_;
  Warnings& warnings_;
  const std::function<void(SacctJob&)>& visit_;
  Lines lines_;
  std::optional<SacctColumns> columns_;
  std::size_t jobs_ = 0;
  std::size_t steps_ = 0;
  std::size_t refused_ = 0;
};

}  // namespace

bool looks_like_sacct(const TextFile& file) {
  // A label in an answer of Prometheus may be "jobs" too.
  if (looks_like_json(file))
    return contains(file.text, "\"jobs\"") && !contains(file.text, "\"resultType\":");
  Lines lines(file.text);
  return find_sacct_header(lines).has_value();
}

Result<std::size_t> read_sacct(const TextFile& file, const TimeHints& hints, Warnings& warnings,
                               const std::function<void(SacctJob&)>& visit) {
  return looks_like_json(file) ? read_sacct_json(file, warnings, visit)
                               : SacctReader(file, hints, warnings, visit).read();
}

Result<TextFile> ask_sacct(Period period) {
  // The separator is random, so that a job's name cannot contain it and forge another row.
  std::random_device source;
  const auto utc = [](Instant t) { return format_rfc3339(t).substr(0, 19); };
  Captured answer =
      TRY(capture({{"sacct", "--allusers", "--allocations", "--duplicates", "--parsable2",
                    fmt::format("--delimiter=|#{:x}{:x}|", source(), source()),
                    "--starttime=" + utc(period.begin), "--endtime=" + utc(period.end),
                    fmt::format("--format={}", sacct_format)},
                   {"TZ=UTC", "SLURM_TIME_FORMAT=%s"},
                   units::h}));
  if (answer.status != 0) return failure("sacct failed: {}", printable(trim(answer.err)));
  return TextFile{"sacct", std::move(answer.out)};
}

}  // namespace joulepod
