#include "planning/plan/views/error_tally.hpp"

#include "base/formats/human.hpp"
#include "base/formats/sheet.hpp"
#include "model/workload/error_summary.hpp"

namespace joulepod {

void ErrorTally::add(double error, bool in_range) {
  errors_.push_back(error);
  in_range_ += in_range ? 1 : 0;
}

double ErrorTally::share_in_range() const {
  return in_range_ / static_cast<double>(errors_.size());
}

std::string ErrorTally::text() const {
  const auto summary = summarise_errors(errors_);
  if (!summary) return "";
  return wrapped(fmt::format(
      "Over {} measured runs the mean error is {} and the median {}; {} lie inside their range.",
      summary->count, format_share(summary->mean), format_share(summary->median),
      format_share(share_in_range())));
}

Json ErrorTally::json() const {
  const auto summary = summarise_errors(errors_);
  if (!summary) return nullptr;
  return {{"runs", summary->count},
          {"mean_error", summary->mean},
          {"median_error", summary->median},
          {"share_in_range", share_in_range()}};
}

}  // namespace joulepod
