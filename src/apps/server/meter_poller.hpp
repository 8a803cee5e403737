#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <stop_token>

#include "operation/ledger/polled_meter.hpp"

namespace joulepod {

/// Keeps the ledger up to date with the config's [accounting.meters]. Each poll goes on from the
/// last stored reading, so a time in which the server or Prometheus was down is filled in.
class MeterPoller {
 public:
  /// Gives a host list.
  using NodesOfGroup = std::function<Result<std::string>(const std::string& group)>;

  MeterPoller(std::vector<PolledMeter> meters, std::string ledger_file,
              NodesOfGroup nodes_of_group);

  /// Polls those that are due. From one thread only.
  void poll(Instant now, const std::stop_token& stop);
  /// Why a meter's last poll gave nothing.
  [[nodiscard]] std::vector<std::string> problems() const;

 private:
  Result<void> poll_one(const PolledMeter& polled, Instant now, const std::stop_token& stop) const;

  const std::vector<PolledMeter> meters_;
  const std::string ledger_file_;
  const NodesOfGroup nodes_of_group_;
  /// Both are by the meter's name.
  std::map<std::string, Instant> polled_at_;
  mutable std::mutex mutex_;
  std::map<std::string, std::string> problems_;
};

}  // namespace joulepod
