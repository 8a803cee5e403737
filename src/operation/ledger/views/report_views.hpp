#pragma once

#include "base/formats/sheet.hpp"
#include "operation/ledger/report.hpp"

namespace joulepod {

Json report_json(const Report& report);
std::string report_csv(const Report& report);
std::string report_text(const Report& report);
std::string report_html(const Report& report, const Warnings& warnings);

// The parts that the text and the page share.
std::string grouping_words(const Report& report, std::string_view separator);
/// "2026-07-14 09:00", in the report's zone.
std::string site_time(const Report& report, Instant t);
std::string report_title(const Report& report);
Sheet report_rows(const Report& report, std::size_t most);
Sheet report_figures(const Report& report);
struct TitledSheet {
  std::string title;
  Sheet sheet;
};
/// Those of the meters and of the demand charges, where there are any.
std::vector<TitledSheet> site_sheets(const Report& report);
std::vector<std::string> report_notes(const Report& report);

}  // namespace joulepod
