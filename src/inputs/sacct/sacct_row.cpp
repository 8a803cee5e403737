#include "inputs/sacct/sacct_row.hpp"

#include <cmath>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/core/utf8.hpp"
#include "base/formats/table.hpp"
#include "base/formats/values.hpp"

namespace joulepod {
namespace {

/// Empty, or a word such as None, Unknown or UNLIMITED.
bool has_no_value(std::string_view text) {
  return text.empty() ||
         (is_letter(text.front()) && text.find_first_of("0123456789") == std::string::npos);
}

/// Slurm writes its states in capitals.
bool can_be_state(std::string_view text) {
  return text.empty() || (text.front() >= 'A' && text.front() <= 'Z');
}

/// Slurm writes 0 where it has no reading, and numbers near 2^64 for its own markers.
Result<std::optional<Energy>> sacct_energy(std::string_view text) {
  if (has_no_value(text) || text == "-" || text.ends_with('+')) return std::nullopt;
  const std::string plain = replace_all(ungrouped_digits(text), ",", ".");
  const auto value = split_unit(plain);
  const std::size_t prefix =
      value ? std::string_view(" KMGTP?").find(value->unit.empty() ? ' ' : value->unit.front())
            : std::string::npos;
  if (prefix == std::string::npos)
    return bad_input("{} is no energy in joules; correct it or leave it blank", quote(text));
  const double joules = value->number * std::pow(1000, prefix);
  return joules > 0 && joules < 1e15 ? std::optional(joules * units::J) : std::nullopt;
}

std::optional<Timestamp> sacct_stamp(std::string_view text) {
  // Slurm also writes 2024-07-01-13:00.
  std::string spelt(text);
  if (spelt.size() > 10 && spelt[10] == '-') spelt[10] = 'T';
  return to_timestamp(spelt);
}

int sacct_count(std::string_view text, int most) {
  return static_cast<int>(std::clamp(to_number(text).value_or(0), 0.0, 1.0 * most));
}

}  // namespace

Result<std::optional<Duration>> sacct_span(std::string_view text, Duration bare_unit) {
  if (has_no_value(text)) return std::nullopt;
  const std::size_t dash = text.find('-');
  std::optional<double> days = dash == std::string::npos ? 0 : to_number(text.substr(0, dash));
  std::optional<double> total = 0;
  for (const std::string_view part : split(text.substr(dash + 1), ':')) {
    const auto number = to_number(part);
    total = total && number ? std::optional(*total * 60 + *number) : std::nullopt;
  }
  if (!days || !total || *total < 0 || *total > 1e10)
    return bad_input("{} is no length of time", quote(text));
  return *days * units::day + *total * (contains(text, ":") ? units::s : bare_unit);
}

void read_tres(std::string_view tres, SacctJob& job) {
  int typed = 0;
  int most_of_a_type = 0;
  for (const std::string_view item : split(tres, ',')) {
    // Fixed-width output marks with a plus where it cut an item short.
    const std::size_t equals = item.find('=');
    if (equals == std::string::npos || item.ends_with('+')) continue;
    const std::string_view name = item.substr(0, equals);
    const std::string_view value = item.substr(equals + 1);
    if (name == "node") job.nodes = std::max(1, sacct_count(value, limits::nodes));
    if (name == "energy" && !job.energy) job.energy = sacct_energy(value).value_or(std::nullopt);
    if (name == "gres/gpu") job.gpus = sacct_count(value, limits::gpus);
    if (!name.starts_with("gres/gpu:")) continue;
    const int count = sacct_count(value, limits::gpus);
    typed = std::min(typed + count, limits::gpus);
    if (count > most_of_a_type) job.gpu_type = name.substr(name.find(':') + 1);
    most_of_a_type = std::max(most_of_a_type, count);
  }
  // The plain count already includes the typed ones.
  if (job.gpus == 0) job.gpus = typed;
}

SacctColumns::SacctColumns(std::span<const std::string_view> header, const TimeHints& hints)
    : zone_(hints.zone.value_or(TimeZone::local())), order_(hints.order) {
  // Where the header has two columns for one field, the later in this list is used.
  static constexpr std::array<std::pair<std::string_view, Field>, 24> names{
      {{"jobidraw", id},           {"jobid", id},
       {"jobidraw", raw_id},       {"cluster", cluster},
       {"jobname", name},          {"user", user},
       {"account", account},       {"partition", partition},
       {"state", state},           {"submit", submit},
       {"start", start},           {"end", end},
       {"elapsed", elapsed},       {"elapsedraw", elapsed},
       {"timelimit", time_limit},  {"timelimitraw", time_limit_raw},
       {"nodelist", node_list},    {"nnodes", nodes},
       {"allocnodes", nodes},      {"reqtres", tres},
       {"alloctres", tres},        {"allocgres", gres},
       {"consumedenergy", energy}, {"consumedenergyraw", energy}}};
  static constexpr std::array<std::string_view, 10> free_text_headings{
      "jobname", "workdir",   "submitline", "constraints", "extra",
      "wckey",   "container", "stdin",      "stdout",      "stderr"};
  std::vector<std::string> folded;
  for (const std::string_view heading : header) {
    const std::string& key = folded.emplace_back(fold(heading));
    free_text_.push_back(key.ends_with("comment") ||
                         std::ranges::count(free_text_headings, key) > 0);
  }
  for (const auto& [key, field] : names) {
    const auto found = std::ranges::find(folded, key);
    if (found != folded.end()) columns_.at(field) = found - folded.begin();
  }
}

std::string_view SacctColumns::cell(std::span<const std::string_view> cells, Field field) const {
  const auto& column = columns_.at(field);
  return column && *column < cells.size() ? trim(cells[*column]) : "";
}

std::string_view SacctColumns::id_in(std::span<const std::string_view> cells) const {
  return cell(cells, id);
}

Result<void> SacctColumns::check(Warnings& warnings) const {
  const std::string remedy = fmt::format("run sacct -aXDP --format={}", sacct_format);
  if (!columns_[id] || !(columns_[tres] || columns_[gres] || columns_[energy])) {
    return bad_input("it needs a header with JobID and AllocTRES; {}", remedy);
  }
  if (!columns_[start] && !columns_[end]) {
    warnings.push_back(
        "with no Start column, these jobs get receipts but no carbon, and are in no report; " +
        remedy);
  }
  return {};
}

bool SacctColumns::is_step(std::span<const std::string_view> cells) const {
  // A spreadsheet turns step 7.0 into 7, but a step still has no user and no partition.
  return contains(cell(cells, id), ".") ||
         (columns_[user] && columns_[partition] && cell(cells, user).empty() &&
          cell(cells, partition).empty());
}

void SacctColumns::learn_date_order(std::span<const std::string_view> cells) {
  for (const Field field : {submit, start, end}) {
    const auto stamp = sacct_stamp(cell(cells, field));
    if (stamp && stamp->day_first.has_value() != stamp->month_first.has_value())
      order_ = stamp->day_first ? DateOrder::day_first : DateOrder::month_first;
  }
}

Result<std::optional<TimeZone::Instants>> SacctColumns::time_in(std::string_view text) const {
  if (has_no_value(text)) return std::nullopt;
  if (const auto seconds = to_number(text); seconds >= 0 && seconds < 7e9) {
    if (*seconds > 0 && *seconds < 1e8) {
      return bad_input("{} may be a spreadsheet's day number; save the column as dates",
                       quote(text));
    }
    return *seconds == 0
               ? std::nullopt
               : std::optional(TimeZone::Instants{{*seconds * units::s}, {*seconds * units::s}});
  }
  const auto stamp = sacct_stamp(text);
  if (!stamp) return bad_input("{} is no time", quote(text));
  if (!order_ && stamp->day_first && stamp->month_first && stamp->day_first != stamp->month_first) {
    return bad_input("{} may have the day or the month first; add --date-order dmy or mdy",
                     quote(text));
  }
  const auto reading = order_             ? stamp->reading(*order_)
                       : stamp->day_first ? stamp->day_first
                                          : stamp->month_first;
  read_local_times_ = read_local_times_ || !stamp->offset;
  const auto instants =
      reading ? (stamp->offset ? TimeZone(*stamp->offset) : zone_).when_clocks_show(*reading)
              : std::nullopt;
  if (!instants)
    return bad_input("there is no time {} in this zone; check --timezone", quote(text));
  return instants;
}

Result<void> SacctColumns::read_times(std::span<const std::string_view> cells,
                                      SacctJob& job) const {
  job.elapsed = TRY(sacct_span(ungrouped_digits(cell(cells, elapsed)), units::s));
  job.time_limit = TRY(
      sacct_span(ungrouped_digits(cell(cells, columns_[time_limit] ? time_limit : time_limit_raw)),
                 units::min));
  if (const auto submitted = TRY(time_in(cell(cells, submit)))) job.submit = submitted->first;
  const auto began = TRY(time_in(cell(cells, start)));
  const auto ended = TRY(time_in(cell(cells, end)));
  if (began) job.start = began->first;
  if (ended) job.end = ended->first;
  // In the hour that repeats when daylight saving ends, the elapsed time says which is meant.
  if (began && ended && job.elapsed) {
    if (*job.end - *job.start < *job.elapsed) job.end = ended->last;
    if (*job.end - began->last >= *job.elapsed) job.start = began->last;
  }
  const bool running = is_in_progress(job.state.value);
  if (job.start && job.elapsed && !columns_[end] && !running) job.end = *job.start + *job.elapsed;
  if (job.end && job.elapsed && !columns_[start]) job.start = *job.end - *job.elapsed;
  if (job.start && job.end &&
      (*job.end < *job.start || *job.end - *job.start > limits::planning_window)) {
    return bad_input("it ends before it starts, or over ten years after");
  }
  if (columns_[start] && !job.start) job.state = reported_as(JobState::pending);
  return {};
}

Result<SacctJob> SacctColumns::job_in(std::span<const std::string_view> cells) const {
  SacctJob job{.id = std::string(cell(cells, columns_[raw_id] ? raw_id : id))};
  if (job.id.empty() || !is_digit(job.id.front())) return bad_input("it has no job id");
  if (job.id.ends_with('+')) return bad_input("its id is cut short; ask sacct for -P");
  if (cell(cells, id) != job.id) job.alias = cell(cells, id);
  const auto text = [&](Field field) { return cut_text(cell(cells, field), limits::name_bytes); };
  job.cluster = text(cluster);
  job.name = text(name);
  job.user = text(user);
  job.account = text(account);
  job.partition = text(partition);
  job.state = parse_job_state(text(state));
  job.node_list = cut_text(cell(cells, node_list), limits::settings_file_bytes);
  const std::string_view resources = cell(cells, tres);
  if ((!resources.empty() && !contains(resources, "=")) || !can_be_state(job.state.text)) {
    return bad_input("its cells are not under their headings");
  }
  job.nodes = std::max(1, sacct_count(cell(cells, nodes), limits::nodes));
  job.energy = TRY(sacct_energy(cell(cells, energy)));
  read_tres(resources, job);
  // Before Slurm 20.11: "gpu:4" or "gpu:v100:4".
  if (const std::string_view old = cell(cells, gres); job.gpus == 0 && old.starts_with("gpu:")) {
    job.gpus = sacct_count(old.substr(old.rfind(':') + 1), limits::gpus);
    if (const auto parts = split(old, ':'); parts.size() == 3) job.gpu_type = parts[1];
  }
  // Memory is listed after any GPUs.
  if (job.gpus == 0 && resources.ends_with('+') && !contains(resources, "mem=")) {
    return bad_input("its AllocTRES is cut short before any GPUs; ask sacct for -P");
  }
  TRY(read_times(cells, job));
  return job;
}

}  // namespace joulepod
