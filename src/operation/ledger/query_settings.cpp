#include "operation/ledger/query_settings.hpp"

#include "base/core/limits.hpp"
#include "base/formats/host_list.hpp"
#include "base/formats/timestamp.hpp"
#include "model/hardware/profile_book.hpp"

namespace joulepod {
namespace {

Result<Period> parse_calendar_period(std::string_view text) {
  const std::vector<std::string> parts = words_of(replace_all(lower(text), "q", " q "));
  const bool quarter = parts.size() == 3 && parts[1] == "q";
  const auto number = [&](std::size_t i, int most) {
    return i < parts.size() ? integer_in(1, most)(parts[i]).value_or(0) : 1;
  };
  const CivilTime first{.year = number(0, 2198),
                        .month = quarter ? 3 * number(2, 4) - 2 : number(1, 12),
                        .day = quarter ? 1 : number(2, 31)};
  const auto begin = parts.size() <= 3 && first.year >= 1970 && first.month > 0 && first.day > 0
                         ? from_civil(first)
                         : std::nullopt;
  if (!begin)
    return bad_input("{} is no period; write 2026, 2026-Q3, 2026-07 or 2026-07-14", quote(text));
  if (parts.size() == 3 && !quarter) return Period{*begin, *begin + units::day};
  int months = 1;
  if (quarter) months = 3;
  if (parts.size() == 1) months = 12;
  const int month = first.month - 1 + months;
  return Period{*begin, from_civil({first.year + month / 12, month % 12 + 1}).value()};
}

Result<std::vector<Grouping>> parse_groupings(std::string_view text) {
  std::vector<Grouping> keys;
  for (const std::string_view word : split(text, ',')) {
    const Grouping key = TRY(one_of(grouping_names)(trim(word)));
    if (std::ranges::count(keys, key) > 0) return bad_input("{} is named twice", quote(trim(word)));
    keys.push_back(key);
  }
  if (keys.empty() || keys.size() > most_grouping_keys)
    return bad_input("give from 1 to {} keys, such as account,month", most_grouping_keys);
  if (std::ranges::count_if(keys, [](Grouping key) { return calendar_unit_of(key).has_value(); }) >
      1)
    return bad_input("give only one of month, week and day");
  return keys;
}

/// A date that names no zone is in the calendar's.
Result<Instant> parse_site_time(std::string_view text, const Calendar& calendar, Instant now,
                                Warnings& warnings) {
  Warnings read_as_utc;
  const Instant reading = TRY(parse_time(text, now, read_as_utc));
  const std::optional<Timestamp> stamp = to_timestamp(text);
  if (!stamp || stamp->offset) return reading;
  const Instant t = calendar.when_clocks_show(reading);
  if (t == reading && calendar.site_zone().name == NamedZone{}.name)
    warnings.insert(warnings.end(), read_as_utc.begin(), read_as_utc.end());
  return std::max(Instant{}, t);
}

}  // namespace

Result<UsageFilter> read_filter(const QuerySettings& settings, Instant now, Warnings& warnings) {
  UsageFilter filter;
  if (settings.period) {
    if (settings.from || settings.to) return bad_input("give either --period, or --from and --to");
    const Period period = TRY(settings.period->read(parse_calendar_period));
    filter.from = std::max(Instant{}, settings.calendar.when_clocks_show(period.begin));
    filter.to = settings.calendar.when_clocks_show(period.end);
  }
  const auto past_time = [&](std::string_view text) -> Result<Instant> {
    const auto ago = parse_duration(text.substr(text.starts_with('-') ? 1 : 0));
    return ago ? std::max(Instant{}, now - *ago)
               : parse_site_time(text, settings.calendar, now, warnings);
  };
  TRY(update(settings.from, past_time, filter.from));
  TRY(update(settings.to, past_time, filter.to));
  if (filter.from && filter.to && *filter.to <= *filter.from)
    return bad_input("--to must be after --from");
  if (settings.user) filter.user = settings.user->text;
  if (settings.account) filter.account = settings.account->text;
  if (settings.partition) filter.partition = settings.partition->text;
  if (settings.profile)
    filter.profile = ProfileBook()
                         .canonical(settings.profile->text)
                         .value_or(ProfileName::from_text(settings.profile->text))
                         .text();
  if (settings.nodes) {
    const std::vector<std::string> names = TRY(settings.nodes->read(expand_hosts));
    filter.nodes.emplace(names.begin(), names.end());
  }
  return filter;
}

Result<ReportQuery> read_report_query(const QuerySettings& settings, Instant now,
                                      Warnings& warnings) {
  ReportQuery query{TRY(read_filter(settings, now, warnings))};
  query.now = now;
  query.calendar = settings.calendar;
  TRY(update(settings.by, parse_groupings, query.by));
  return query;
}

Result<JobQuery> read_job_query(const QuerySettings& settings, int usual_limit, Instant now,
                                Warnings& warnings) {
  JobQuery query{TRY(read_filter(settings, now, warnings))};
  query.limit = usual_limit;
  TRY(update(settings.limit, integer_in(1, limits::listed_jobs), query.limit));
  TRY(update(settings.offset, integer_in(0, 1 << 30), query.offset));
  for (const std::string_view id :
       split(settings.ids ? std::string_view(settings.ids->text) : "", ',')) {
    if (!trim(id).empty()) query.ids.emplace_back(trim(id));
  }
  query.with_power = query.ids.size() == 1;
  return query;
}

}  // namespace joulepod
