#include "operation/replay/trace_table.hpp"

#include <cmath>

#include "base/core/limits.hpp"
#include "base/formats/values.hpp"
#include "operation/replay/trace_times.hpp"

namespace joulepod {
namespace {

const Stems submit_stems{"submit", "submittime", "submissiontime", "arrival", "arrivaltime"};
const Stems duration_stems{"duration", "runtime"};
const Stems gpu_names{"gpus", "gpu", "ngpus", "numgpu", "numgpus", "gpunum", "gpucount"};

constexpr std::array<Named<Work>, 2> trace_work_names{
    {{"training", Work::compute_bound}, {"inference", Work::memory_bound}}};

/// A count of seconds past this, in 2001, is a Unix time.
constexpr Duration least_unix_time = 1e9 * units::s;

struct TraceValues {
  Spans submits, deadlines, durations, time_limits;
  Numbers gpus;
};

Result<TraceValues> read_values(Table& table, const TimeHints& hints, Warnings& warnings) {
  std::array columns{time_column(table, submit_stems), time_column(table, {"deadline"}),
                     time_column(table, duration_stems), time_column(table, {"timelimit"})};
  const auto& [submit, deadline, duration, time_limit] = columns;
  TRY(take_units_row(table, columns));
  TraceValues values;
  values.submits = TRY(read_moments(table, submit, hints, warnings));
  values.deadlines = TRY(read_moments(table, deadline, hints, warnings));
  values.durations = TRY(read_spans(table, duration, warnings));
  values.time_limits = TRY(read_spans(table, time_limit, warnings));
  values.gpus = TRY(table.numbers(table.column(gpu_names).value()));
  return values;
}

/// The columns that say how a job may be treated.
class JobTerms {
 public:
  explicit JobTerms(const Table& table) : table_(table) {}

  Result<void> read(std::size_t row, TraceJob& job) const {
    // A share has no thousands, so a comma in it is a decimal one.
    const auto share = [](std::string_view text) {
      return share_in(0, 1)(replace_all(text, ",", "."));
    };
    TRY(read_cell(row, work_, one_of(trace_work_names), job.work));
    TRY(read_cell(row, protection_, parse_bool, job.is_protected));
    return read_cell(row, slowdown_limit_, share, job.max_slowdown);
  }

 private:
  template <class Parse, class Target>
  Result<void> read_cell(std::size_t row, std::optional<std::size_t> column, const Parse& parse,
                         Target& target) const {
    if (column && !is_missing(table_.cell(row, *column)))
      target = TRY(located(table_.where(row), parse(table_.cell(row, *column))));
    return {};
  }

  const Table& table_;
  std::optional<std::size_t> work_ = table_.column({"work"});
  std::optional<std::size_t> protection_ = table_.column({"protected"});
  std::optional<std::size_t> slowdown_limit_ = table_.column({"max_slowdown"});
};

/// For a row that has a submission, a duration and GPUs.
Result<void> read_size(const TraceValues& values, std::size_t row, TraceJob& job) {
  const double gpus = values.gpus[row].value();
  if (gpus < 0 || gpus > limits::gpus || gpus != std::floor(gpus))
    return bad_input("{} GPUs; give a whole number from 0 to {}", gpus, limits::gpus);
  job.gpus = static_cast<int>(gpus);
  job.submit = {values.submits[row].value()};
  job.duration = values.durations[row].value();
  job.time_limit = values.time_limits[row];
  if (const std::optional<Duration> deadline = values.deadlines[row]) {
    if ((*deadline >= least_unix_time) != (job.submit.since_epoch >= least_unix_time)) {
      return bad_input(
          "of the submission and the deadline, only one is a date; give both on one clock");
    }
    job.finish_within = *deadline - job.submit.since_epoch;
  }
  return {};
}

}  // namespace

std::optional<std::size_t> find_trace_header(const Table& table) {
  for (std::size_t row = 0; row < std::min(table.rows(), limits::title_rows); ++row) {
    bool submit = false;
    bool duration = false;
    bool gpus = false;
    for (std::size_t column = 0; column < table.width(row); ++column) {
      const std::string_view heading = table.cell(row, column);
      submit |= names_times(submit_stems, heading);
      duration |= names_times(duration_stems, heading);
      gpus |= std::ranges::count(gpu_names, fold(heading)) > 0;
    }
    if (submit && duration && gpus) return row;
  }
  return std::nullopt;
}

Result<Trace> read_trace_table(Table& table, const TimeHints& hints, Warnings& warnings) {
  const TraceValues values = TRY(read_values(table, hints, warnings));
  const JobTerms terms(table);
  const auto ids = table.column({"job_id", "id", "job"});

  Trace trace;
  bool warned_of_blanks = false;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    TraceJob job{.id = printable(ids ? table.cell(row, *ids) : "")};
    if (job.id.empty()) job.id = table.where(row);
    if (!values.submits[row] && !values.durations[row] && !values.gpus[row]) {
      if (!warned_of_blanks)
        warnings.push_back(table.where(row) + ": rows with no times and no GPUs are left out");
      warned_of_blanks = true;
      continue;
    }
    std::string_view lacks;
    if (!values.gpus[row]) lacks = "GPU count";
    if (!values.durations[row]) lacks = "duration";
    if (!values.submits[row]) lacks = "submission time";
    if (!lacks.empty()) {
      trace.incomplete.push_back({job.id, fmt::format("{} has no {}", table.where(row), lacks)});
      continue;
    }
    if (const auto sized = read_size(values, row, job); !sized)
      return bad_input("{}: {}", table.where(row), sized.error().message);
    TRY(terms.read(row, job));
    trace.dated &= job.submit.since_epoch >= least_unix_time;
    trace.jobs.push_back(std::move(job));
  }
  return trace;
}

}  // namespace joulepod
