#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

namespace joulepod {

/// The mean of |predicted / measured − 1|.
class MeanError {
 public:
  void add(double predicted_over_measured) {
    sum_ += std::abs(predicted_over_measured - 1);
    ++count_;
  }
  MeanError& operator+=(const MeanError& other) {
    sum_ += other.sum_;
    count_ += other.count_;
    return *this;
  }
  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] std::optional<double> value() const {
    return count_ > 0 ? std::optional(sum_ / count_) : std::nullopt;
  }

 private:
  double sum_ = 0;
  int count_ = 0;
};

/// How well one kind of measurement is predicted.
struct FitError {
  /// "step time"
  std::string quantity;
  /// "megatron-core on h100-80gb"
  std::string subject;
  /// By the built-in constants.
  MeanError before;
  MeanError after;
  /// Of measurements that were left out of the fit that predicts them.
  MeanError held_out;
};

using FitErrors = std::vector<FitError>;

}  // namespace joulepod
