#include "superpod/fabric/views/acceptance_views.hpp"

#include "superpod/fabric/rate_text.hpp"

namespace joulepod {
namespace {

constexpr Duration verdict_microsecond = 1e-6 * units::s;

template <class Q>
void add_reading(Json& json, const std::optional<Scored<Q>>& reading, const std::string& unit_name,
                 Q unit) {
  json["measured_" + unit_name] = reading ? Json(reading->measured / unit) : Json(nullptr);
  json["expected_" + unit_name] = reading ? or_null(reading->expected, unit) : Json(nullptr);
}

/// What was measured, and what was expected.
std::pair<std::string, std::string> verdict_figures(const Verdict& verdict) {
  if (const auto& rate = verdict.bandwidth)
    return {format(rate->measured), rate->expected ? format(*rate->expected) : "unknown"};
  const auto time = [](Duration span) { return format_number(span / verdict_microsecond) + " us"; };
  if (const auto& delay = verdict.latency)
    return {time(delay->measured), delay->expected ? time(*delay->expected) : "unknown"};
  return {verdict.summary, ""};
}

/// The end of the file's name, with the line. Findings and the JSON have all of it.
std::string verdict_place(const Verdict& verdict) {
  constexpr std::size_t room = 26;
  std::string name = file_name(verdict.where);
  if (name.size() <= room + 3) return name;
  std::size_t start = name.size() - room;
  while (start < name.size() && (name[start] & 0xc0) == 0x80) ++start;
  return "..." + name.substr(start);
}

}  // namespace

Json verdicts_json(const std::vector<Verdict>& verdicts) {
  Json list = Json::array();
  for (const Verdict& verdict : verdicts) {
    Json json{{"tool", verdict.tool},
              {"test", verdict.test},
              {"where", verdict.where},
              {"result", name_in(grade_names, verdict.grade)}};
    add_reading(json, verdict.bandwidth, "gbyte_s", units::GB / units::s);
    add_reading(json, verdict.latency, "us", verdict_microsecond);
    json["summary"] = verdict.summary.empty() ? Json(nullptr) : Json(verdict.summary);
    list.push_back(std::move(json));
  }
  return list;
}

Sheet verdict_sheet(const std::vector<Verdict>& verdicts) {
  Sheet sheet{{"Benchmark", "Result", "Measured", "Expected", "File"}, "llrrl"};
  for (const Verdict& verdict : verdicts) {
    const auto [measured, expected] = verdict_figures(verdict);
    sheet.rows.push_back({verdict.test, replace_all(name_in(grade_names, verdict.grade), "_", " "),
                          measured, expected, verdict_place(verdict)});
  }
  return sheet;
}

}  // namespace joulepod
