#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "inputs/site/meter_file.hpp"

// The steps between a meter's source and its intervals:
//
//     table or answer -> MeterChannel -> settle_meter_kind -> each channel's intervals -> their sum
namespace joulepod {

struct MeterSample {
  Instant time;
  /// In the channel's unit. NaN where the source has a time and no value.
  double value = NAN;
  /// Where the source gives the interval's end as well.
  std::optional<Instant> end;
};

/// One column, PDU or series.
struct MeterChannel {
  std::string name;
  /// For messages: "hall.csv:1".
  std::string place;
  MeterUnit unit;
  /// In order, and one for each time.
  std::vector<MeterSample> samples;
  /// What its name or its source's layout suggests.
  std::optional<MeterKind> named_kind;
  MeterStamp stamp = MeterStamp::start;
  /// Neither the source nor the user has said it.
  bool stamp_is_assumed = false;
  /// Where the source fixes the time between samples.
  std::optional<Duration> step;
};

/// Counts what is passed over for one reason, so that it takes one warning.
class Omissions {
 public:
  void add(Instant t);
  /// `what` is a clause: "the register is reset".
  void report(const MeterChannel& channel, std::string_view what, Warnings& warnings) const;
  [[nodiscard]] int count() const { return count_; }

 private:
  int count_ = 0;
  Instant first_;
};

Result<std::vector<MeterChannel>> channels_of_table(const TextFile& file,
                                                    const MeterOptions& options,
                                                    Warnings& warnings);
Result<std::vector<MeterChannel>> channels_of_answer(const TextFile& file,
                                                     const MeterOptions& options,
                                                     Warnings& warnings);

/// The one kind of all the channels. It fails where their values leave it open.
Result<MeterKind> settle_meter_kind(std::span<const MeterChannel> channels,
                                    const MeterOptions& options, Warnings& warnings);

/// For each sample, the time until the next one was due. A longer wait is a gap.
std::vector<Duration> due_steps(const MeterChannel& channel);
/// A sample that comes this many steps after the last is still on time.
inline constexpr double latest_meter_step = 1.5;

/// That quantile of all the values but the highest, which may be a fault. There must be a value.
double busy_level(std::vector<double> values, double share);

/// Only the intervals, resets and roll-overs are filled.
Result<MeterReadings> read_register(const MeterChannel& channel, const MeterOptions& options,
                                    Warnings& warnings);

/// Also about time in which the whole meter reads 0.
void warn_about_meter_gaps(const MeterReadings& readings, std::string_view place,
                           Warnings& warnings);

/// Their sum, which may have no intervals. There must be a channel.
Result<MeterReadings> read_channels(std::span<const MeterChannel> channels,
                                    const MeterOptions& options, Warnings& warnings);

}  // namespace joulepod
