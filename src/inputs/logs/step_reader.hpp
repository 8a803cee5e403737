#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/core/named.hpp"
#include "base/core/time.hpp"

// Finds training steps in a job's output, in a saved log or as it is printed.
namespace joulepod {

/// What one line says. With neither a time nor a number, it marks the end of a step.
struct StepMark {
  std::optional<Duration> time;
  std::optional<double> number;
  /// When the line says that it was written.
  std::optional<Instant> written;
  std::optional<int> global_batch;
  /// The length of the progress bar that it is part of.
  double bar_total = 0;
};

struct StepFormat {
  std::string name;
  std::function<std::optional<StepMark>(std::string_view line)> read;
};

/// Megatron, NeMo, torchtitan and HF Trainer. The more exact formats come first.
std::vector<StepFormat> known_step_formats();

/// What the number that a pattern captures is.
enum class PatternUnit { seconds, milliseconds, rate, step };
inline constexpr std::array<Named<PatternUnit>, 4> pattern_unit_names{
    {{"s", PatternUnit::seconds},
     {"ms", PatternUnit::milliseconds},
     {"rate", PatternUnit::rate},
     {"step", PatternUnit::step}}};

/// An RE2 expression for a line that ends a step. Its first group, if any, holds the number.
Result<StepFormat> pattern_format(const std::string& pattern, PatternUnit unit);

class StepReader {
 public:
  explicit StepReader(std::vector<StepFormat> formats) : formats_(std::move(formats)) {}

  /// The times of the steps that whole lines report. `arrived` is for live output: it times steps
  /// whose lines do not.
  std::vector<Duration> read(std::string_view lines, std::optional<Instant> arrived = {});

  /// Empty until a step is seen. It changes if a more exact format turns up.
  [[nodiscard]] std::string format() const { return chosen_ ? formats_[*chosen_].name : ""; }
  [[nodiscard]] std::optional<int> global_batch() const { return global_batch_; }
  /// The steps that the lines stand for. Those of the first line are taken to be as many as lie
  /// between it and the second, so that a job that resumes does not count its checkpoint's.
  [[nodiscard]] double steps_done() const { return steps_done_; }
  /// Counts the times that earlier steps turned out to be of another format or progress bar.
  [[nodiscard]] int fresh_starts() const { return fresh_starts_; }

 private:
  struct Position {
    double number = 0;
    Instant time;
  };

  std::optional<StepMark> mark_in(std::string_view line);
  void count_steps_to(double number);
  void time_from_last(Position now, std::vector<Duration>& steps);

  std::vector<StepFormat> formats_;
  std::optional<std::size_t> chosen_;
  double bar_total_ = 0;
  int fresh_starts_ = 0;
  std::optional<double> number_;
  std::optional<Position> last_;
  double steps_done_ = 0;
  /// The first step's number, until a second has come.
  std::optional<double> first_number_;
  std::optional<int> global_batch_;
  bool warned_of_spaces_ = false;
};

}  // namespace joulepod
