#pragma once

#include <string>
#include <vector>

#include "base/formats/sheet.hpp"
#include "superpod/design/pod_design.hpp"

namespace joulepod {

/// One titled table of the report.
struct DesignTopic {
  std::string title;
  Sheet sheet;
};

std::string design_headline(const PodDesign& design);
std::vector<DesignTopic> design_topics(const PodDesign& design);
std::vector<std::string> design_notes(const PodDesign& design);

/// `written` holds the paths of the files that go with it.
std::string design_text(const PodDesign& design, const std::vector<std::string>& written);
std::string design_json(const PodDesign& design, const std::vector<std::string>& written,
                        const Warnings& warnings);
std::string design_html(const PodDesign& design, const Warnings& warnings);
/// The hall from above, as one SVG element.
std::string racks_svg(const PodDesign& design);

}  // namespace joulepod
