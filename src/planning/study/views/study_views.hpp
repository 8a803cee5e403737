#pragma once

#include "base/formats/sheet.hpp"
#include "planning/study/findings.hpp"
#include "planning/study/sweep.hpp"

namespace joulepod::study {

struct StudyView {
  const Study& study;
  Shard shard;
  const Summary& summary;
  const std::optional<Findings>& findings;
};

std::string study_text(const StudyView& view);
/// What follows the rows, which were streamed.
std::string study_json_closing(const StudyView& view, const Warnings& warnings);
std::string study_html(const StudyView& view, const Warnings& warnings);

// What the terminal and the page share.
std::string study_headline(const StudyView& view);
std::string counts_words(const StudyView& view);
std::string score_words(double score, const Findings& findings);
/// "13.1×" or "+9.11%"
std::string ratio_words(std::optional<double> ratio);
std::string reference_words(const StudyView& view);
Sheet lever_sheet(const std::vector<Lever>& levers, const Findings& findings);
Sheet extremes_sheet(const StudyView& view);
Sheet schedule_sheet(const Findings& findings);
std::string schedule_words(const Findings& findings);
std::string start_hour_words(const Findings& findings);
std::string communication_words(const Findings& findings);
std::string pue_target_words(const StudyView& view);
std::vector<std::string> study_notes(const StudyView& view);
Sheet study_sources(const StudyView& view);

// The pictures of the page, as HTML.
std::string lever_bars(const std::vector<Lever>& levers, const Findings& findings);
std::string makespan_plot(const Space& space, const Findings& findings);
std::string overhead_map(const Space& space, const JobMap& map);
std::string start_hour_plot(const Findings& findings);
std::string pue_plot(const Findings& findings, double target);

}  // namespace joulepod::study
