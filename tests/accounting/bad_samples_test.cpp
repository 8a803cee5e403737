#include "accounting/made_up_series.hpp"

namespace joulepod::test {
namespace {

struct SeriesCase {
  std::string name;
  std::function<double(int)> value_at;
  int left_out = 0;
  Words methods;
};

double steady_600_w(int /*minute*/) { return 600; }

/// `sound`, but for `bad` from one minute to another.
std::function<double(int)> with_bad(const std::function<double(int)>& sound, int first, int last,
                                    double bad) {
  return [=](int minute) { return minute >= first && minute <= last ? bad : sound(minute); };
}

/// It stands still from minute 20 to minute 40, and goes on from there.
double counter_with_pause(int minute) {
  return counter_at(minute - std::clamp(minute - 20, 0, 20));
}

void expect_an_hour_at_600_w(const Words& series, const SeriesCase& expected) {
  SCOPED_TRACE(expected.name);
  const Books books;
  import_job_on_n1(books);
  const JsonInput counts = books.import_text(answer_with(series));
  EXPECT_EQ(counts["samples_left_out"], expected.left_out);
  EXPECT_EQ(counts["warnings"].empty(), expected.left_out == 0) << counts["warnings"];
  EXPECT_NEAR(total_gpu_joules(books), hour_at_600_w_j, 1);
  EXPECT_EQ(books.receipt("1")["gpu_methods"], JsonInput(expected.methods));
  EXPECT_EQ(books.import_text(answer_with(series))["readings_added"], 0);
}

std::string dmon_log(const std::string& header, const std::string& row) {
  std::string text;
  for (int minute = 0; minute <= 10; ++minute) {
    if (minute % 5 == 0) text += header;
    for (const int gpu : {0, 1})
      text += fmt::format(fmt::runtime(row), minute, gpu, minute == 3 ? "-" : "300");
  }
  return text;
}

}  // namespace

TEST(BadSamples, ThePublishedCasesGiveTheirRightEnergy) {
  NEEDS_DATA();
  for (const auto& [name, kwh, warning] : {std::tuple{"counter_spike.json", 0.6, "jumped"},
                                           {"counter_reads_zero_once.json", 0.6, "fell"},
                                           {"counter_stuck.json", 0.6, "stood still"},
                                           {"one_gpu_two_host_names.json", 0.6, ""},
                                           {"smi_one_spike.csv", 0.6, "smi_one_spike.csv:32: "},
                                           {"smi_dmon.txt", 0.59, ""}}) {
    SCOPED_TRACE(name);
    const Books books;
    const JsonInput counts = books.import_file(in_data(std::string("cases/") + name));
    EXPECT_THAT(counts["warnings"].dump(), HasSubstr(warning));
    EXPECT_NEAR(counts["gpu_energy_j"], kwh * 3.6e6, 1);
    EXPECT_NEAR(total_gpu_joules(books), kwh * 3.6e6, 1);
  }
}

TEST(BadSamples, ACounterWithNoPowerIsBridgedOrEstimated) {
  const Words counter{"counter"};
  const Words estimated{"counter", "estimated"};
  for (const SeriesCase& each : std::vector<SeriesCase>{
           {"sound", counter_at, 0, counter},
           {"from 0", [](int minute) { return 36e6 * minute; }, 0, counter},
           {"first spikes", with_bad(counter_at, 0, 0, 4e12), 1, estimated},
           {"first is 0", with_bad(counter_at, 0, 0, 0), 1, estimated},
           {"last spikes", with_bad(counter_at, 60, 60, 4e12), 1, estimated},
           {"last is 0", with_bad(counter_at, 60, 60, 0), 1, estimated},
           {"small spike", with_bad(counter_at, 30, 30, counter_at(31.5)), 1, counter},
           {"run of spikes", with_bad(counter_at, 10, 19, 4e12), 10, counter},
           {"run of zeros", with_bad(counter_at, 10, 49, 0), 40, counter},
           {"NaN", with_bad(counter_at, 10, 11, NAN), 2, counter},
           {"64-bit blank", with_bad(counter_at, 10, 11, 9223372036854775794.0), 2, counter},
           {"32-bit blank", with_bad(counter_at, 10, 11, 2147483632), 2, counter},
           {"catches up", with_bad(counter_at, 21, 39, counter_at(20)), 0, counter},
           {"pauses", counter_with_pause, 20, estimated},
           {"jumps for good",
            [](int minute) { return counter_at(minute) + (minute > 9 ? 4e12 : 0); }, 1, estimated},
           {"is reset and climbs past its old value",
            [](int minute) { return minute < 5 ? counter_at(minute) : 36e6 * (minute - 4.5); }, 1,
            estimated}}) {
    expect_an_hour_at_600_w({counter_series(each.value_at)}, each);
  }
}

TEST(BadSamples, PowerStandsInForACounter) {
  const Words both{"counter", "integrated"};
  for (const SeriesCase& each : std::vector<SeriesCase>{
           {"pauses", counter_with_pause, 20, both},
           {"last spikes", with_bad(counter_at, 60, 60, 4e12), 1, both},
           {"never moves", [](int) { return 5e9; }, 60, {"integrated"}},
           {"creeps", [](int minute) { return 5e9 + minute; }, 60, {"integrated"}}}) {
    expect_an_hour_at_600_w({counter_series(each.value_at), power_series(steady_600_w)}, each);
  }
}

TEST(BadSamples, PowerThatCannotBeTrueIsLeftOut) {
  const Words estimated{"integrated", "estimated"};
  for (const SeriesCase& each : std::vector<SeriesCase>{
           {"spike", with_bad(steady_600_w, 30, 30, 2500), 1, {"integrated"}},
           {"blank", with_bad(steady_600_w, 30, 31, 0x1p47 + 2), 2, {"integrated"}},
           {"negative", with_bad(steady_600_w, 30, 30, -5), 1, {"integrated"}},
           {"first", with_bad(steady_600_w, 0, 0, 65535), 1, estimated},
           {"zeros", with_bad(steady_600_w, 20, 39, 0), 20, estimated}}) {
    expect_an_hour_at_600_w({power_series(each.value_at)}, each);
  }
}

TEST(BadSamples, AnExporterThatRepeatsItselfBetweenReadingsIsSound) {
  Words samples;
  for (int second = 0; second <= 3600; second += 10)
    samples.push_back(fmt::format(R"([{},"{}"])", 1719792000 + second,
                                  counter_at(std::floor(second / 30.0) / 2)));
  const std::string series = fmt::format(
      R"({{"metric":{{"__name__":"DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION",{}}},"values":[{}]}})",
      h100_on_n1, join(samples, ","));
  expect_an_hour_at_600_w({series}, {.name = "repeats", .methods = {"counter"}});
}

TEST(BadSamples, AStuckCounterAloneIsUnknownOrAJobsEstimate) {
  const Books books;
  const JsonInput counts =
      books.import_text(answer_with({counter_series([](int) { return 5e9; })}));
  EXPECT_TRUE(counts.at("gpu_energy_j").is_null());
  EXPECT_THAT(counts["warnings"].dump(), HasSubstr("no sample can stand in"));
  import_job_on_n1(books);
  EXPECT_EQ(books.receipt("1")["gpu_methods"], JsonInput({"estimated"}));
}

TEST(BadSamples, ACounterOfTheWholeModuleIsNotTheGpus) {
  const auto module = [](int minute) { return 1e9 + 42e6 * minute; };
  for (const std::string model : {"NVIDIA GH200 480GB", "NVIDIA XY900"}) {
    const std::string labels = replace_all(h100_on_n1, "NVIDIA H100 80GB HBM3", model);
    expect_an_hour_at_600_w({counter_series(module, labels), power_series(steady_600_w, labels)},
                            {.name = model, .left_out = 60, .methods = {"integrated"}});
    expect_an_hour_at_600_w(
        {counter_series(counter_at, labels), power_series(steady_600_w, labels)},
        {.name = "it agrees", .methods = {"counter"}});
  }
  expect_an_hour_at_600_w({counter_series(module, replace_all(h100_on_n1, "H100", "GH200"))},
                          {.name = "no power", .left_out = 60, .methods = {"estimated"}});
}

TEST(BadSamples, EachMethodKeepsItsOwnEnergy) {
  const Books books;
  books.import_text(
      answer_with({counter_series(counter_with_pause),
                   power_series([](int) { return 100; }, R"("gpu":"1","Hostname":"n1")")}));
  std::map<std::string, double> joules;
  for (const auto& row : csv_rows(books.run(Words{"report", "--audit"} + flat_site).out))
    joules[row.at("gpu_method")] += std::stod(row.at("gpu_energy_j"));
  EXPECT_NEAR(joules["counter"], 600 * 2400, 1);
  EXPECT_NEAR(joules["estimated"], 600 * 1200, 1);
  EXPECT_NEAR(joules["integrated"], 100 * 3600, 1);
}

TEST(BadSamples, ASoundSourceReplacesAnEstimate) {
  const Books books;
  import_job_on_n1(books);
  books.import_text(answer_with({counter_series(counter_with_pause)}));
  books.import_text(answer_with({counter_series()}));
  EXPECT_EQ(books.receipt("1")["gpu_methods"], JsonInput({"counter"}));
  EXPECT_NEAR(total_gpu_joules(books), hour_at_600_w_j, 1);
}

TEST(BadSamples, ErrorsInALogAreNamedByLine) {
  const Books books;
  const JsonInput counts = books.import_text(
      "timestamp, index, name, power.draw [W]\n"
      "2024/07/01 00:00:00, 0, Tesla T4, 60 W\n"
      "2024/07/01 00:01:00, 0, Tesla T4, [N/A]\n"
      "2024/07/01 00:02:00, 0, Tesla T4, ERR!\n"
      "Unable to determine the device handle for GPU0: Unknown Error\n"
      "2024/07/01 00:03:00, 0, Tesla T4, 600 W\n"
      "2024/07/01 00:04:00, 0, Tesla T4, 60 W\n");
  EXPECT_EQ(counts["gpu_energy_j"], 60 * 240);
  EXPECT_THAT(counts["warnings"].dump(),
              AllOf(HasSubstr("input:3: "), HasSubstr("input:4: "), HasSubstr("input:6: ")));
}

TEST(Dmon, IsReadInEachOfItsForms) {
  for (const std::string& log :
       {dmon_log("#Date Time gpu pwr gtemp\n#YYYYMMDD HH:MM:SS Idx W C\n",
                 " 20240701   00:{:02}:00  {}  {}  50\n"),
        dmon_log("0: #Date Time gpu pwr\n", "0: 20240701\u00a000:{:02}:00 {} {}\n"),
        dmon_log("# Time Date gpu sm pwr\n", " 00:{:02}:00 20240701 {} 99 {}\n"),
        dmon_log("#Date, Time, gpu, pwr\n", "20240701, 00:{:02}:00, {}, {}\n") +
            "20240701, 00:1"}) {
    const JsonInput counts = Books().import_text(log);
    EXPECT_EQ(counts["gpu_energy_j"], 2 * 300 * 600) << log;
    EXPECT_EQ(counts["samples_left_out"], 2);
  }
}

TEST(Dmon, WithNoDateIsToldHowToLog) {
  const Books books;
  for (const char* log : {"# gpu pwr\n0 300\n", "#Time gpu pwr\n00:00:00 0 300\n"})
    EXPECT_THAT(books.try_import(books.files.write("log", log)).err, HasSubstr("-o DT"));
}

TEST(BadSamples, ACounterInJoulesGivesWayToThePower) {
  const Books books;
  books.import_text(
      answer_with({counter_series([](int minute) { return counter_at(minute) / 1000; }),
                   power_series([](int /*minute*/) { return 600.0; })}));
  EXPECT_NEAR(total_gpu_joules(books), hour_at_600_w_j, 1);
}

}  // namespace joulepod::test
