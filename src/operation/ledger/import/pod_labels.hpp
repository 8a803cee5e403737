#pragma once

#include <set>
#include <string>

#include "base/formats/json.hpp"

namespace joulepod {

/// Tells the pod that holds a GPU from the pod that exports its samples. Prometheus labels each
/// series with the exporter's pod, and renames the exporter's own labels to exported_pod and
/// exported_namespace. An idle GPU has none to rename, and so seems to be the exporter's.
class PodLabels {
 public:
  /// `results` are all the series of one answer.
  explicit PodLabels(const JsonInput& results);

  /// NAMESPACE.POD, or empty where the labels name no pod but the exporter's.
  [[nodiscard]] std::string job_id(const JsonInput& labels) const;

 private:
  [[nodiscard]] bool names_exporter(const JsonInput& labels) const;

  std::set<std::string> exporters_;
};

}  // namespace joulepod
