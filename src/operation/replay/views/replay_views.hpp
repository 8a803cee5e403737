#pragma once

#include "base/formats/sheet.hpp"
#include "operation/replay/replay.hpp"

namespace joulepod {

struct ReplayView {
  const Replay& replay;
  const Trace& trace;
  const Cluster& cluster;
  const Site& site;
};

std::string replay_text(const ReplayView& view);
std::string replay_json(const ReplayView& view, const Warnings& warnings);
std::string replay_html(const ReplayView& view, const Warnings& warnings);

// What the terminal and the page share.
std::string scenario_title(const Scenario& scenario);
std::string replay_headline(const ReplayView& view);
Sheet scenario_sheet(const ReplayView& view);
std::vector<std::string> replay_notes(const ReplayView& view);
Sheet replay_sources(const ReplayView& view);

}  // namespace joulepod
