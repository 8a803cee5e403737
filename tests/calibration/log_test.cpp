#include "base/formats/file_warnings.hpp"
#include "inputs/logs/step_reader.hpp"
#include "support/testing.hpp"

namespace joulepod::test {
namespace {

std::vector<double> seconds_read(StepReader& reader, std::string_view lines,
                                 std::optional<double> arrived = {}) {
  std::vector<double> seconds;
  for (const Duration step :
       reader.read(lines, arrived ? std::optional(Instant{*arrived * units::s}) : std::nullopt)) {
    seconds.push_back(std::round(step / units::s * 1000) / 1000);
  }
  return seconds;
}

}  // namespace

TEST(StepReader, ReadsEachPublishedLog) {
  NEEDS_DATA();
  for (const auto& [name, format, step] : {std::tuple{"hf_trainer_deepspeed", "HF Trainer", 3.33},
                                           {"megatron_deepspeed", "Megatron", 75.3},
                                           {"megatron_lm_mixtral_h100", "Megatron", 5.57},
                                           {"nemo2", "NeMo", 7.57},
                                           {"nemo_mllog_gpt3_512xh100", "NeMo", 10.6},
                                           {"torchtitan", "torchtitan", 0.474}}) {
    const JsonInput log =
        joulepod({"calibrate", "--json", "--log", in_data(fmt::format("logs/{}.log", name))})
            .json()["log"];
    EXPECT_EQ(log["format"], format);
    EXPECT_NEAR(log["step_s"], step, 0.01 * step) << name;
  }
}

TEST(StepReader, TimesTorchtitanByItsOwnClockThroughColoursAndRanks) {
  StepReader reader(known_step_formats());
  const auto line = [](int rank, const char* time, int step) {
    return fmt::format(
        "[rank{}]:[titan] 2025-07-21 {} - root - INFO - \x1b[31mstep: {}  \x1b[32mloss: 4.9  tps: "
        "30,768\n",
        rank, time, step);
  };
  EXPECT_THAT(seconds_read(reader, line(0, "23:59:40,000", 10) + line(1, "23:59:40,020", 10) +
                                       line(0, "23:59:45,500", 20)),
              ElementsAre(0.55));
}

TEST(StepReader, WarnsOfALinePastedWithNoBreakSpaces) {
  Warnings warnings;
  set_file_warning_handler([&](const std::string& text) { warnings.push_back(text); });
  StepReader(known_step_formats())
      .read("iteration 2/ 9 | elapsed time\u00a0per iteration (ms): 500");
  set_file_warning_handler(nullptr);
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("iteration 2/ 9"), HasSubstr("no-break"))));
}

TEST(StepReader, FollowsTheTrainingBarAndNoOther) {
  StepReader reader(known_step_formats());
  EXPECT_THAT(seconds_read(
                  reader,
                  "Loading checkpoint shards: 50%|# | 1/2 [00:09<00:09, 9.00s/it]\n"
                  "\r 0%|  | 0/900 [00:00<?, ?it/s]\r 1%|  | 1/900 [00:02<30:00, 2.00s/it]"
                  "\r50%|# | 10/20 [00:01<00:01, 10.0it/s]\r 1%|  | 2/900 [00:04<30:00, 1.25it/s]"),
              ElementsAre(2, 0.8));
}

TEST(StepReader, TimesALiveBarByArrivalSinceItsFigureLags) {
  StepReader reader(known_step_formats());
  EXPECT_THAT(seconds_read(reader, "\r 1%| | 4/900 [00:02<30:00, 2.00s/it]", 100), IsEmpty());
  EXPECT_THAT(seconds_read(reader, "\r 1%| | 6/900 [00:08<30:00, 2.20s/it]", 106), ElementsAre(3));
}

TEST(StepReader, APatternHoldsATimeARateANumberOrNothing) {
  const auto read_twice = [](const char* pattern, PatternUnit unit) {
    StepReader reader({must(pattern_format(pattern, unit))});
    reader.read("step 10 took 250 at 1,000 tokens/s\n", Instant{});
    return seconds_read(reader, "noise\nstep 14 took 250 at 1,000 tokens/s\n", 2);
  };
  EXPECT_THAT(read_twice(R"(took (\d+))", PatternUnit::milliseconds), ElementsAre(0.25));
  EXPECT_THAT(read_twice("([0-9,]+) tokens", PatternUnit::rate), ElementsAre(0.001));
  EXPECT_THAT(read_twice(R"(step (\d+))", PatternUnit::step), ElementsAre(0.5));
  EXPECT_THAT(read_twice("took", PatternUnit::seconds), ElementsAre(2));
  EXPECT_THAT(error_of(pattern_format("took (", PatternUnit::seconds)),
              HasSubstr("no regular expression"));
}

}  // namespace joulepod::test
