#include "planning/plan/views/scaling_views.hpp"

#include <algorithm>

#include "base/formats/human.hpp"
#include "base/formats/sheet.hpp"
#include "planning/plan/views/training_json.hpp"

namespace joulepod {
namespace {

using ScalingKind = std::optional<ScaledJob> ScalingPoint::*;

/// "94.1% from 2 to 127 nodes"; empty if fewer than two sizes run.
std::string scaling_span(std::vector<ScalingPoint> points, ScalingKind kind) {
  std::erase_if(points, [&](const ScalingPoint& point) { return !(point.*kind); });
  if (points.size() < 2) return "";
  return fmt::format("{} from {} to {} nodes", format_share((points.back().*kind)->efficiency),
                     points.front().nodes, points.back().nodes);
}

Json scaled_job_json(const std::optional<ScaledJob>& scaled) {
  if (!scaled) return nullptr;
  return {{"efficiency", scaled->efficiency},
          {"step_s", scaled->step / units::s},
          {"global_batch", scaled->global_batch},
          {"layout", layout_json(scaled->layout)}};
}

}  // namespace

std::string scaling_text(const std::vector<ScalingPoint>& points) {
  if (points.size() < 2) return "";
  std::vector<std::string> spans;
  if (const std::string span = scaling_span(points, &ScalingPoint::weak); !span.empty())
    spans.push_back(span + " if the batch grows with them");
  if (const std::string span = scaling_span(points, &ScalingPoint::strong); !span.empty())
    spans.push_back(span + " with this job's batch");
  if (spans.empty()) return "\nScaling efficiency is unknown: fewer than two sizes can run.\n";

  Sheet sheet{
      {"Nodes", "GPUs", "Growing batch", "Step", "Efficiency", "This batch: step", "Efficiency"},
      "rrrrrrr"};
  for (const auto& [nodes, gpus, strong, weak] : points) {
    sheet.rows.push_back(
        {std::to_string(nodes), std::to_string(gpus),
         weak ? std::to_string(weak->global_batch) : "no layout", weak ? format(weak->step) : "",
         weak ? format_share(weak->efficiency) : "", strong ? format(strong->step) : "no layout",
         strong ? format_share(strong->efficiency) : ""});
  }
  return '\n' + wrapped(fmt::format("Scaling efficiency is {}.", join(spans, ", and "))) +
         to_text(sheet) +
         wrapped(
             "It is each GPU's throughput against the smallest size that runs. Each size takes its "
             "fastest layout that fits in memory and divides the batch, at the default profile. A "
             "size can pass 100% where the smallest is short of memory.",
             "  ", "  ");
}

Json scaling_json(const std::vector<ScalingPoint>& points) {
  Json json;
  for (const ScalingPoint& point : points) {
    json.push_back({{"nodes", point.nodes},
                    {"gpus", point.gpus},
                    {"weak", scaled_job_json(point.weak)},
                    {"strong", scaled_job_json(point.strong)}});
  }
  return json;
}

}  // namespace joulepod
