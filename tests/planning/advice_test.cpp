// Advice that can be followed: the threshold, the baseline, refusals, throughput and caveats.

#include "planning/plan/files/job_file.hpp"
#include "planning/plan/threshold.hpp"
#include "planning/plan/views/plan_views.hpp"
#include "planning/plan/views/prediction_views.hpp"
#include "planning/plan/when.hpp"
#include "support/testing.hpp"

namespace joulepod::test {
namespace {

/// The word that follows `before` in a message.
std::string word_after(const std::string& message, std::string_view before) {
  const std::size_t found = message.find(before);
  if (found == std::string::npos) throw std::runtime_error("no suggestion in: " + message);
  const std::size_t begin = found + before.size();
  return message.substr(begin, message.find_first_of(" \n", begin) - begin);
}

/// Text with its line breaks and padding taken out.
std::string on_one_line(const std::string& text) {
  std::string line;
  for (const char c : replace_all(text, "\n", " ")) {
    if (c != ' ' || !line.ends_with(' ')) line += c;
  }
  return line;
}

/// A grid that is at 1000 g/kWh, but at `clean` from the hour `from` of each day on.
Site site_that_turns_clean(int from, double clean) {
  std::vector<double> values(Pattern::month_hours, 1000);
  for (int i = 0; i < std::ssize(values); ++i) {
    if (i % 24 >= from) values[i] = clean;
  }
  return {.grid = Grid{{.typical = Pattern(values)}}, .cooling = FixedPue{1.2}};
}

}  // namespace

class Threshold : public ::testing::Test {
 protected:
  [[nodiscard]] double hours_waited(int from, double clean, Power it = 100 * units::kW) const {
    const StartAdvice advice =
        must(advise_start(units::h, it, site_that_turns_clean(from, clean), goal));
    return (advice.recommended.period.begin - goal.earliest) / units::h;
  }

  /// Whether a run that takes `hours` and saves `saving` is preferred to one of an hour.
  [[nodiscard]] bool takes_slower_run(double hours, double saving) const {
    const auto contender = [](int gpus, Duration duration, Power power) {
      return Contender{.gpus = gpus,
                       .duration = duration,
                       .longest = duration,
                       .mean_power = power,
                       .peak_power = power};
    };
    const std::vector contenders{contender(8, units::h, units::kW),
                                 contender(2, hours * units::h, (1 - saving) / hours * units::kW)};
    return must(choose(contenders, site_that_turns_clean(0, 1000), goal)).recommended.index == 1;
  }

  Goal goal{.earliest = at("2027-03-01T00:00Z")};
};

TEST_F(Threshold, AnyWaitMustSaveItAndALongOneSeveralTimesAsMuch) {
  EXPECT_EQ(hours_waited(1, 991), 0);
  EXPECT_EQ(hours_waited(1, 989), 1);
  EXPECT_EQ(hours_waited(18, 971), 0);
  EXPECT_EQ(hours_waited(18, 969), 18);
  goal.min_saving = 0;
  EXPECT_EQ(hours_waited(23, 999.96), 23);
}

TEST_F(Threshold, ATinyJobDoesNotWaitForGramsUnlessItsUserOffersTheTime) {
  const Power tiny = 200 * units::W;
  EXPECT_EQ(hours_waited(19, 500, tiny), 0);
  EXPECT_EQ(hours_waited(19, 500, 5 * units::kW), 19);
  const Contender job{
      .gpus = 1, .duration = units::h, .longest = units::h, .mean_power = tiny, .peak_power = tiny};
  EXPECT_EQ(must(choose({&job, 1}, site_that_turns_clean(19, 500), goal)).recommended.period.begin,
            goal.earliest);
  goal.max_wait = units::day;
  EXPECT_EQ(hours_waited(19, 500, tiny), 19);
  goal.max_wait.reset();
  goal.deadline = goal.earliest + units::day;
  EXPECT_EQ(hours_waited(19, 500, tiny), 19);
}

TEST_F(Threshold, ADeadlineOffersItsTimeButNotForNextToNothing) {
  goal.deadline = goal.earliest + 3 * units::day;
  EXPECT_EQ(hours_waited(18, 989), 18);
  EXPECT_EQ(hours_waited(18, 991), 0);
  goal.max_wait = 12 * units::h;
  EXPECT_EQ(hours_waited(18, 100), 0);
}

TEST_F(Threshold, AJobThatWaitsDoesNotWaitAnotherDayForATrifle) {
  goal.deadline = goal.earliest + 3 * units::day;
  const auto after = [&](double hours) { return goal.earliest + hours * units::h; };
  const std::vector<ScoredStart> starts{
      {after(0), 1000}, {after(12), 500}, {after(12.25), 499}, {after(36), 497}};
  EXPECT_EQ(worthwhile_start(starts, goal).start, after(12.25));
}

TEST_F(Threshold, ASlowerRunMustSaveMoreTheLongerItIs) {
  for (const auto deadline :
       {std::optional<Instant>{}, std::optional(goal.earliest + units::day)}) {
    goal.deadline = deadline;
    EXPECT_FALSE(takes_slower_run(1.02, 0.009));
    EXPECT_TRUE(takes_slower_run(1.02, 0.014));
    EXPECT_FALSE(takes_slower_run(4, 0.11));
    EXPECT_TRUE(takes_slower_run(4, 0.13));
  }
}

class Advice : public ::testing::Test {
 protected:
  /// A small job that can run on 2 to 8 of 32 GPUs, unless `training` says otherwise.
  void describe_job(std::string_view model = "gpt3-1.3b",
                    std::string_view training = "gpus = [2, 8]") {
    job_file = folder.write(
        "job.toml",
        fmt::format(
            "[model]\npreset = \"{}\"\n[plan]\ncluster = \"dgx-h100:4\"\nsite = \"germany\"\n"
            "[training]\ntokens = \"1.5B\"\nseq_len = 2048\nglobal_batch = 128\n{}\n",
            model, training));
  }
  void SetUp() override { describe_job(); }

  Result<PlanRequest> request_at(Instant time, const GoalSettings& goal = {}) {
    PlanSettings settings{.goal = goal};
    Job job = TRY(read_job_file(TRY(TomlTable::read(job_file)), settings,
                                TRY(load_training_constants()), warnings));
    return request_at_site(std::move(job), settings, time, warnings);
  }
  /// The refusal, or "(no error)".
  std::string answer_at(Instant time, const GoalSettings& goal) {
    return error_of(request_at(time, goal).and_then([&](const PlanRequest& request) {
      return plan_job(request, warnings);
    }));
  }
  [[nodiscard]] JsonInput plan_with(const Words& flags) const {
    return joulepod(Words{"plan", job_file, "--json", "--earliest", "2027-07-07T20:00Z"} + flags)
        .json();
  }

  TempDir folder;
  std::string job_file;
  Warnings warnings;
  Instant now = at("2027-03-01T00:00:17Z");
  Instant later = now + 14 * units::min;
};

TEST_F(Advice, DoesNotTakeFewerGpusForASmallSaving) {
  const Words flat{"--grid", "300g/kWh", "--pue", "1.2"};
  EXPECT_EQ(plan_with(flat)["recommended"]["gpus"], 8);

  const Words patient = flat + Words{"--min-saving", "0"};
  const JsonInput plan = plan_with(patient);
  EXPECT_LT(plan["recommended"]["gpus"], 8);
  EXPECT_EQ(plan["baseline"]["gpus"], 8);
  EXPECT_GT(plan["recommended"]["duration_s"], 1.5 * plan["baseline"]["duration_s"].get<double>());
  EXPECT_THAT(
      on_one_line(joulepod(Words{"plan", job_file} + patient).out),
      ::testing::ContainsRegex("less than the baseline, and it finishes [0-9]+ h.* later\\..*"
                               "The baseline takes .* on 8 GPUs"));
}

TEST_F(Advice, TheLeversAddUpFromTheBaseline) {
  for (const char* threshold : {"0", "1%"}) {
    const JsonInput plan = plan_with({"--min-saving", threshold, "--objective", "energy"});
    double saved = 0;
    for (const JsonInput& lever : plan["levers"]) saved += lever["saved_carbon_kg"].get<double>();
    EXPECT_NEAR(plan["baseline"]["carbon_kg"].get<double>() - saved,
                plan["recommended"]["carbon_kg"], 1e-6);
  }
}

TEST_F(Advice, OffersThePlanThatStartsNowAndAWayToTakeIt) {
  const JsonInput plan = plan_with({});
  EXPECT_GT(plan["recommended"]["start"], plan["earliest"]);
  EXPECT_EQ(plan["start_now"]["start"], plan["earliest"]);
  EXPECT_EQ(plan_with({"--max-wait", "0"})["recommended"], plan["start_now"]);

  const std::string script = folder.write("train.sh", "#!/bin/sh\n");
  for (const Words& command : {Words{"plan", job_file, "--html", folder / "plan.html"},
                               Words{"submit", job_file, script, "--dry-run"}}) {
    EXPECT_THAT(on_one_line(joulepod(command + Words{"--earliest", "2027-07-07T20:00Z"}).out),
                HasSubstr("To start now, add --max-wait 0"));
  }
  EXPECT_THAT(contents_of(folder / "plan.html"), HasSubstr("To start now"));
}

TEST_F(Advice, AWaitAlwaysSavesTheThresholdAndThePlanIsOnItsFrontier) {
  PlanRequest request = must(request_at(now));
  const LayoutSearch search =
      must(search_layouts(request.job, request.cluster, must(load_training_constants())));
  for_all(100, [&] {
    Goal& goal = request.goal;
    goal.earliest = now + any_int(0, 8760) * units::h;
    goal.objective = objective_names.at(any_int(0, 3)).value;
    goal.deadline.reset();
    if (any_int(0, 1) == 1) goal.deadline = goal.earliest + any_int(3, 72) * units::h;
    const Plan plan = must(make_plan(request, search));
    const Objective traded = traded_for_time(goal.objective, request.site);
    const auto worth_it = [&](const PlanOutcome& sooner) {
      return plan.recommended.period.end <= sooner.period.end ||
             saves(score(plan.recommended.footprint, traded), score(sooner.footprint, traded),
                   0.0099);
    };
    holds(worth_it(plan.start_now), "it beats the plan that starts now");
    holds(worth_it(plan.baseline), "it beats the baseline");
    holds(std::ranges::count(plan.frontier, plan.recommended.period, &PlanOutcome::period) == 1,
          "it is listed");
  });
}

TEST_F(Advice, TheThresholdIsAKeyOfThePlanTableToo) {
  folder.write("job.toml",
               replace_all(contents_of(job_file), "[plan]", "[plan]\nmin_saving = \"90%\""));
  const JsonInput plan = plan_with({});
  EXPECT_EQ(plan["min_saving"], 0.9);
  EXPECT_EQ(plan["recommended"], plan["baseline"]);
  EXPECT_THAT(joulepod({"plan", job_file, "--min-saving", "1"}).err,
              HasSubstr("write it as \"2%\""));
}

TEST_F(Advice, TheSuggestedDeadlineWorksALittleLater) {
  for (const OptionalSetting& earliest : {OptionalSetting{}, OptionalSetting(Setting{"2h"}),
                                          OptionalSetting(Setting{"2027-03-01T02:00Z"})}) {
    const std::string refusal =
        answer_at(now, {.earliest = earliest, .deadline = Setting{earliest ? "130min" : "10min"}});
    const Setting deadline{word_after(refusal, "the nearest deadline that works is ")};
    EXPECT_EQ(answer_at(later, {.earliest = earliest, .deadline = deadline}), "(no error)");
  }
}

TEST_F(Advice, TheSuggestedGpusAreTheFewestThatMeetTheDeadline) {
  const PlanRequest request = must(request_at(now));
  const Duration longest = must(plan_job(request, warnings)).baseline.option.longest;
  const GoalSettings goal{.deadline =
                              Setting{format_rfc3339(now + 15 * units::min + 0.65 * longest)}};
  EXPECT_THAT(answer_at(now, goal), HasSubstr("; 16 GPUs would be on time"));
  describe_job("gpt3-1.3b", "gpus = 16");
  EXPECT_EQ(answer_at(later, goal), "(no error)");
  EXPECT_THAT(answer_at(now, {.deadline = Setting{"1min"}}), Not(HasSubstr("GPUs would")));
}

TEST_F(Advice, TheSuggestedPowerLimitAlsoMeetsTheDeadline) {
  GoalSettings goal{.deadline = Setting{"2027-03-01T03:30Z"}, .power_limit = Setting{"100W"}};
  const std::string too_low = answer_at(now, goal);
  goal.power_limit = Setting{word_after(too_low, "the nearest limit that works is ")};
  EXPECT_EQ(answer_at(later, goal), "(no error)");

  goal.power_limit = Setting{"2.5kW"};
  const std::string too_slow = answer_at(now, goal);
  GoalSettings patient = goal;
  patient.deadline = Setting{word_after(too_slow, "the nearest deadline that works is ")};
  EXPECT_EQ(answer_at(later, patient), "(no error)");
  goal.power_limit = Setting{word_after(too_slow, "a power limit of ")};
  EXPECT_EQ(answer_at(later, goal), "(no error)");

  const std::string both =
      answer_at(now, {.deadline = Setting{"1min"}, .power_limit = Setting{"100W"}});
  EXPECT_EQ(answer_at(later, {.deadline = Setting{word_after(both, "deadline that works is ")},
                              .power_limit = Setting{word_after(both, "limit that works is ")}}),
            "(no error)");
}

TEST_F(Advice, GivesTokensASecondMfuAndGpuHours) {
  describe_job("llama3-8b", "gpus = 16\nprecision = \"fp8\"");
  for (const JsonInput& figures :
       {JsonInput(plan_with({})["baseline"]),
        JsonInput(joulepod({"predict", job_file, "--json"}).json()["runs"][0])}) {
    const double rate = 2048 * 128 / figures["step_s"].get<double>() / 16;
    EXPECT_NEAR(figures["tokens_per_s_per_gpu"], rate, 1e-5 * rate);
    EXPECT_NEAR(figures["mfu_peak_tflops"], 1979, 1);
    // Six operations for each of 7.5 billion weights, and 1.6 billion for attention's scores.
    EXPECT_NEAR(figures["mfu"], 46.6e9 * rate / 1979e12, 0.005);
    EXPECT_NEAR(figures["gpu_hours"], 16 * figures["duration_s"].get<double>() / 3600, 1e-3);
  }
  EXPECT_THAT(on_one_line(joulepod({"plan", job_file}).out),
              AllOf(HasSubstr("tokens a second a GPU"), HasSubstr("dense fp8 peak"),
                    HasSubstr("GPU-hours")));

  const JsonInput known =
      joulepod({"plan", in_source("examples/known-step-time.toml"), "--json"}).json()["baseline"];
  EXPECT_TRUE(known.at("mfu").is_null());
  EXPECT_TRUE(known.at("tokens_per_s_per_gpu").is_null());
  EXPECT_NEAR(known["gpu_hours"], 320, 1);
}

TEST_F(Advice, DescribesTheModelAndPutsEachCaveatBesideItsFigure) {
  describe_job("mixtral-8x7b", "gpus = 32");
  PlanRequest request = must(request_at(now, {.min_saving = Setting{"0"}}));
  Training& training = std::get<ModelledStep>(request.job.step).training;
  training.task = Task::lora;
  training.model.vision_parameters = 412e6;
  const Plan plan = must(plan_job(request, warnings));
  const std::string text = on_one_line(plan_text({request, plan, now}));
  for (const std::string& shown :
       {text, on_one_line(prediction_text(request, must(predict_job(request, warnings))))}) {
    EXPECT_THAT(shown,
                AllOf(HasSubstr("(46.7B parameters, 12.9B active, and a vision tower of 412M), "
                                "LoRA of rank 16"),
                      HasSubstr("GPU-hours. ! The published runs behind this step time"),
                      HasSubstr("! The vision tower's work on images is not counted")));
  }
  EXPECT_THAT(text, AllOf(HasSubstr("later. ! The carbon is from a typical year's grid"),
                          HasSubstr("cap. The profile's effect is extrapolated")));
  EXPECT_THAT(plan_html({request, plan, now}, warnings), HasSubstr("even routing"));
}

TEST(WhenAdvice, TheSuggestionsWorkAsPrinted) {
  const Words job{"when", "--duration", "6h", "--power", "123456.71kW", "--site", "germany"};
  const std::string deadline =
      word_after(joulepod(job + Words{"--deadline", "1h"}).err, "deadline that works is ");
  const std::string limit =
      word_after(joulepod(job + Words{"--power-limit", "1kW"}).err, "limit that works is ");
  const Finished done = joulepod(job + Words{"--deadline", deadline, "--power-limit", limit});
  EXPECT_EQ(done.status, 0) << done.err;
}

TEST(WhenAdvice, EstimatesThePowerOfGpusFromTheirSystem) {
  const TempDir folder;
  const Words job{"when", "--duration", "6h", "--site", "germany", "--gpus", "64"};
  const auto kilowatts = [&](const Words& flags) {
    return joulepod(job + flags + Words{"--json"}).json()["baseline"]["peak_it_kw"].get<double>();
  };
  // Eight DGX H100s, each rated at 10.2 kW.
  EXPECT_NEAR(kilowatts({"--cluster", "dgx-h100"}), 8 * 7.5, 8 * 2.5);
  EXPECT_GT(kilowatts({"--cluster", "dgx-b200:16"}), kilowatts({"--cluster", "dgx-h100:16"}));
  EXPECT_EQ(kilowatts({"--config",
                       folder.write("config.toml", "[accounting]\ncluster = \"dgx-a100\"\n")}),
            kilowatts({"--cluster", "dgx-a100"}));
  EXPECT_THAT(
      on_one_line(joulepod(job + Words{"--config", folder.write("empty.toml", "[node]\n")}).out),
      HasSubstr("of dgx-h100, with their hosts and network. That system is assumed"));
  EXPECT_THAT(joulepod(job + Words{"--cluster", "dgx-h100:4"}).err, HasSubstr("use 8 nodes"));
  EXPECT_THAT(joulepod(job + Words{"--power", "40kW"}).err, HasSubstr("either --power"));
}

}  // namespace joulepod::test
