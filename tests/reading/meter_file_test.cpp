#include "inputs/site/meter_file.hpp"

#include <cmath>

#include "support/files.hpp"
#include "support/testing.hpp"

namespace joulepod::test {
namespace {

struct ReadMeter {
  Result<MeterReadings> result;
  std::string notes;

  [[nodiscard]] MeterReadings readings() const { return must(result); }
  [[nodiscard]] double kwh() const { return readings().energy() / units::kWh; }
  [[nodiscard]] double hours() const { return readings().covered() / units::h; }
  [[nodiscard]] Instant begin() const { return readings().intervals.front().period.begin; }
  [[nodiscard]] std::string error() const { return error_of(result); }
};

ReadMeter meter_in(const std::string& text, const MeterOptions& options = {}) {
  Warnings warnings;
  auto result = read_meter({"m.csv", text}, options, warnings);
  return {std::move(result), join(warnings, "\n")};
}

/// A row for each hour from the start of July. A row of "skip" is left out.
std::string hourly_rows(const std::string& headings, const std::vector<std::string>& rows) {
  std::string text = "time," + headings + "\n";
  Instant time = at("2024-07-01T00:00Z");
  for (const std::string& row : rows) {
    if (row != "skip") text += fmt::format("{},{}\n", format_rfc3339(time), row);
    time = time + units::h;
  }
  return text;
}

ReadMeter register_of(const std::vector<std::string>& rows, const MeterOptions& options = {}) {
  return meter_in(hourly_rows("Meter reading (kWh)", rows), options);
}

MeterOptions in_zone(std::string_view zone) { return {.time = {must(TimeZone::parse(zone))}}; }

}  // namespace

TEST(MeterFile, PowerHoldsForItsStepAndGapsStayGaps) {
  const ReadMeter read =
      meter_in(hourly_rows("Power (kW)", {"10", "20", "skip", "skip", "30", "", "40", "-5", "50"}));
  EXPECT_DOUBLE_EQ(read.kwh(), 150);
  EXPECT_DOUBLE_EQ(read.hours(), 5);
  EXPECT_EQ(read.readings().gaps().size(), 3);
  EXPECT_THAT(read.notes,
              AllOf(HasSubstr("negative"), HasSubstr("in 3 gaps"), HasSubstr("--stamp")));
}

TEST(MeterFile, AStampStartsOrEndsItsIntervalOrIsASample) {
  const std::string text = hourly_rows("kW", {"10", "20", "60"});
  EXPECT_EQ(meter_in(text).begin(), at("2024-07-01T00:00Z"));
  EXPECT_EQ(meter_in(text, {.stamp = MeterStamp::end}).begin(), at("2024-06-30T23:00Z"));
  EXPECT_EQ(meter_in(replace_all(text, "time", "Interval end")).begin(), at("2024-06-30T23:00Z"));
  EXPECT_DOUBLE_EQ(meter_in(text, {.stamp = MeterStamp::instant}).kwh(), 15 + 40);

  std::vector<std::string> whole_day(25, "5");
  whole_day[0] = "skip";
  EXPECT_EQ(meter_in(hourly_rows("kW", whole_day)).begin(), at("2024-07-01T00:00Z"));
}

TEST(MeterFile, UnitsComeFromHeadingsCellsAColumnOrTheUser) {
  for (const auto& [heading, kwh] :
       std::vector<std::pair<std::string, double>>{{"power_w", 0.004},
                                                   {"Load [MW]", 4000},
                                                   {"activePowerKW", 4},
                                                   {"Hall W (kW)", 4},
                                                   {"power (mW)", 4e-6},
                                                   {"Usage (Wh)", 0.004},
                                                   {"Usage (K Wh)", 4},
                                                   {"usage_kilowatt_hours", 4}}) {
    EXPECT_DOUBLE_EQ(meter_in(hourly_rows(heading, {"2", "2"})).kwh(), kwh) << heading;
  }
  EXPECT_DOUBLE_EQ(meter_in(hourly_rows("hall", {"950 W", "1.05 kW", "500 W"})).kwh(), 2.5);
  EXPECT_DOUBLE_EQ(meter_in(hourly_rows("USAGE,UNITS,COST", {"3,kWh,$1", "2,kWh,$1"})).kwh(), 5);
  EXPECT_THAT(meter_in(hourly_rows("USAGE,UNITS,COST", {"about 3,kWh,1", "2,KWH,1"})).error(),
              HasSubstr("not a number"));
  const std::string bare = hourly_rows("value", {"2", "2"});
  EXPECT_THAT(meter_in(bare).error(), AllOf(HasSubstr("m.csv:1"), HasSubstr("--unit")));
  EXPECT_DOUBLE_EQ(meter_in(bare, {.unit = MeterUnit{true, 1e3}}).kwh(), 4);
  EXPECT_THAT(meter_in(hourly_rows("kVA", {"2", "2"})).error(), HasSubstr("real power"));
  EXPECT_THAT(meter_in(hourly_rows("EUR/kWh", {"2", "2"})).error(), HasSubstr("--unit"));
}

TEST(MeterFile, TheValuesTellARegisterFromIntervalsOrTheUserMust) {
  std::vector<std::string> rising;
  std::vector<std::string> waving;
  for (int hour = 0; hour <= 60; ++hour) {
    rising.push_back(std::to_string(5000 + 10 * hour));
    waving.push_back(std::to_string(hour % 2 == 0 ? 10 : 12));
  }
  EXPECT_DOUBLE_EQ(meter_in(hourly_rows("Consumption (kWh)", rising)).kwh(), 600);
  EXPECT_DOUBLE_EQ(meter_in(hourly_rows("kWh", waving)).kwh(), 670);
  for (const char* heading : {"kWh", "Usage (kWh)"}) {
    const std::string brief = hourly_rows(heading, {"100", "110", "120"});
    EXPECT_THAT(meter_in(brief).error(), HasSubstr("--kind interval or --kind register"));
    EXPECT_DOUBLE_EQ(meter_in(brief, {.kind = MeterKind::interval_energy}).kwh(), 330);
    EXPECT_DOUBLE_EQ(meter_in(brief, {.kind = MeterKind::rising_register}).kwh(), 20);
    EXPECT_THAT(meter_in(brief, {.kind = MeterKind::power}).error(), HasSubstr("unit of energy"));
  }
}

TEST(MeterFile, ARegistersResetIsAGapAndItsRolloverIsCarried) {
  const ReadMeter reset = register_of({"500", "510", "520", "4", "14", "24"});
  EXPECT_DOUBLE_EQ(reset.kwh(), 40);
  EXPECT_EQ(reset.readings().resets, 1);
  EXPECT_THAT(reset.readings().gaps(),
              ElementsAre(Period{at("2024-07-01T02:00Z"), at("2024-07-01T03:00Z")}));

  const ReadMeter rolled = register_of({"99975", "99985", "99995", "5", "15"});
  EXPECT_DOUBLE_EQ(rolled.kwh(), 40);
  EXPECT_EQ(rolled.readings().rollovers, 1);
  EXPECT_DOUBLE_EQ(register_of({"65520", "65530", "4", "14"}).kwh(), 30);
  EXPECT_DOUBLE_EQ(register_of({"480", "490", "0", "10"}, {.rollover = 500}).kwh(), 30);
  EXPECT_THAT(register_of({"480", "490"}, {.rollover = 100}).error(), HasSubstr("--rollover"));
  // Another meter takes its place.
  EXPECT_DOUBLE_EQ(register_of({"10", "20", "30", "880000", "880010"}).kwh(), 30);
}

TEST(MeterFile, ASecondResetSoonAfterTheFirstIsNoGlitch) {
  // From 4 to 19, at least 19 kWh were used, and a bridge would give 15.
  const ReadMeter read =
      register_of({"500", "508", "516", "524", "532", "4", "3", "19", "35", "51", "59"});
  EXPECT_THAT(read.readings().gaps(),
              ElementsAre(Period{at("2024-07-01T04:00Z"), at("2024-07-01T07:00Z")}));
}

TEST(MeterFile, ARegisterBridgesGapsGlitchesAndStaleReadings) {
  for (const char* wrong : {"skip", "", "0", "17", "4294967295", "520"}) {
    const ReadMeter read = register_of({"500", "510", "520", wrong, "540", "550", "560"});
    EXPECT_DOUBLE_EQ(read.kwh(), 60) << wrong;
    EXPECT_THAT(read.readings().intervals,
                Contains(EnergyInterval{
                    {at("2024-07-01T02:00Z"), at("2024-07-01T04:00Z")}, 20 * units::kWh, true}))
        << wrong;
  }
  EXPECT_DOUBLE_EQ(register_of({"0", "0", "150", "160", "170", "180"}).kwh(), 30);
}

TEST(MeterFile, ARegisterNeverGivesMoreThanWasUsed) {
  for_all(40, [] {
    std::vector<std::string> rows;
    std::vector<double> used;
    double reading = any_int(2000, 4000);
    for (int hour = 0; hour < 60; ++hour) {
      const bool missing = hour > 12 && any_int(0, 9) == 9;
      rows.push_back(missing ? "skip" : fmt::format("{}", reading));
      used.push_back(any_int(80, 120));
      reading = reading > 2000 && any_int(0, 19) == 19 ? any_int(0, 70) : reading + used.back();
    }
    const MeterReadings readings =
        register_of(rows, {.kind = MeterKind::rising_register}).readings();
    for (const EnergyInterval& each : readings.intervals) {
      double truth = 0;
      for (Instant t = each.period.begin; t < each.period.end; t = t + units::h)
        truth += used.at(std::lround((t - at("2024-07-01T00:00Z")) / units::h));
      holds(std::abs(each.energy / units::kWh - truth) < 1e-6, "an interval has its true energy");
    }
  });
}

TEST(MeterFile, PartsAreAddedOnlyWhereNothingCountsTwice) {
  const ReadMeter pdus =
      meter_in(hourly_rows("PDU 1 (kW),PDU 2 (kW),V", {"1,2,230", "1,,230", "3,4,230"}));
  EXPECT_DOUBLE_EQ(pdus.kwh(), 10);
  EXPECT_DOUBLE_EQ(pdus.hours(), 2);
  const std::string with_total = hourly_rows("L1 kW,L2 kW,Total kW", {"1,2,3", "1,2,3"});
  EXPECT_DOUBLE_EQ(meter_in(with_total).kwh(), 6);
  EXPECT_THAT(meter_in(with_total, {.columns = {"*"}}).error(), HasSubstr("total to its parts"));
  EXPECT_DOUBLE_EQ(meter_in(hourly_rows("Usage (kWh),Demand (kW)", {"3,9", "2,9"})).kwh(), 5);

  const std::string levels = hourly_rows("IT (kW),Facility (kW)", {"10,13", "10,13"});
  EXPECT_THAT(meter_in(levels).error(), AllOf(HasSubstr("--columns"), HasSubstr("Facility")));
  EXPECT_DOUBLE_EQ(meter_in(levels, {.columns = {"facility"}}).kwh(), 26);
  EXPECT_THAT(meter_in(levels, {.columns = {"ups"}}).error(), HasSubstr("nothing here is called"));
}

TEST(MeterFile, RowsOfSeveralMetersAreToldApartByTheirNames) {
  const std::string text =
      "time,pdu,kW\n2024-07-01T00:00Z,a01,1\n2024-07-01T00:00Z,b02,2\n"
      "2024-07-01T01:00Z,a01,3\n2024-07-01T01:00Z,b02,4\n";
  EXPECT_DOUBLE_EQ(meter_in(text).kwh(), 10);
  EXPECT_THAT(meter_in(text).readings().channels, ElementsAre("a01", "b02"));
  EXPECT_DOUBLE_EQ(meter_in(text, {.columns = {"b*"}}).kwh(), 6);
  EXPECT_THAT(meter_in(replace_all(replace_all(text, "a01", "ups"), "b02", "mains")).error(),
              HasSubstr("--columns"));
  EXPECT_THAT(meter_in(replace_all(text, "b02", "a01")).error(), HasSubstr("another value"));
}

TEST(MeterFile, LocalTimesLoseNoHourToDaylightSaving) {
  const auto hours_of = [](const std::string& heading, const std::string& day,
                           const std::vector<int>& clocks) {
    std::string text = heading + ",kW\n";
    int value = 0;
    for (const int clock : clocks) text += fmt::format("{} {:02}:00,{}\n", day, clock, ++value);
    const ReadMeter read = meter_in(text, in_zone("America/New_York"));
    EXPECT_THAT(read.readings().gaps(), IsEmpty()) << text;
    return read.hours();
  };
  EXPECT_EQ(hours_of("start", "2024-11-03", {0, 1, 1, 2, 3}), 5);
  EXPECT_EQ(hours_of("start", "2024-03-10", {0, 1, 3, 4}), 4);
  EXPECT_EQ(hours_of("end time", "2024-11-03", {1, 1, 2, 3, 4}), 5);
  EXPECT_EQ(hours_of("end time", "2024-11-03", {1, 2, 2, 3, 4}), 5);
  EXPECT_EQ(hours_of("end time", "2024-03-10", {1, 3, 4, 5}), 4);
  EXPECT_EQ(hours_of("end time", "2024-03-10", {1, 2, 4, 5}), 4);
}

TEST(MeterFile, ABillsMonthsHaveTheirOwnLengths) {
  const ReadMeter read = meter_in(
      "Start date;End date;Verbrauch (kWh)\n01.01.2024;31.01.2024;1.200,5\n"
      "01.02.2024;29.02.2024;1.100,5\n01.03.2024;31.03.2024;1.300\n",
      in_zone("UTC"));
  EXPECT_DOUBLE_EQ(read.kwh(), 3601);
  EXPECT_DOUBLE_EQ(read.hours(), 91 * 24);
}

TEST(MeterFile, AChangeOfStepIsNoGapAndAFaultCodeIsNoPower) {
  std::vector<std::string> rows(30, "10");
  rows[7] = "65535";
  for (int i = 0; i < 15; ++i) rows.insert(rows.end(), {"10", "skip", "skip"});
  const ReadMeter read = meter_in(hourly_rows("kW", rows));
  EXPECT_DOUBLE_EQ(read.hours(), 74);
  EXPECT_DOUBLE_EQ(read.kwh(), 740);
}

TEST(MeterFile, ASavedAnswerOfPrometheusIsRead) {
  const std::string answer = R"({"status":"success","data":{"resultType":"matrix","result":[
    {"metric":{"__name__":"pdu_watts","pdu":"a"},"values":[[1719792000,"1000"],[1719795600,"3000"]]},
    {"metric":{"__name__":"pdu_watts","pdu":"b"},"values":[[1719792000,"500"],[1719795600,"500"]]}]}})";
  EXPECT_DOUBLE_EQ(meter_in(answer).kwh(), 2.5);
  EXPECT_DOUBLE_EQ(meter_in(answer, {.columns = {"b"}}).kwh(), 0.5);
  EXPECT_THAT(meter_in(replace_all(answer, "_watts", "")).error(), HasSubstr("--unit"));
  EXPECT_THAT(meter_in(replace_all(answer, "matrix", "vector")).error(), HasSubstr("query_range"));
}

TEST(MeterFile, RealSeriesGiveTheirEnergy) {
  NEEDS_DATA();
  Warnings warnings;
  const MeterReadings hall =
      must(read_meter_file(in_data("telemetry/meter_demand_response_256gpu.csv"), {}, warnings));
  EXPECT_EQ(hall.intervals.front().period.begin, at("2025-05-04T21:40Z"));
  EXPECT_NEAR(hall.energy() / units::kWh, 516.18, 0.01);
  const MeterReadings node = must(
      read_meter_file(in_data("telemetry/node_ac_power_h100x8_gpt3_training.csv"), {}, warnings));
  EXPECT_NEAR(node.energy() / units::kWh, 6.53, 0.02);
  EXPECT_THAT(warnings, IsEmpty());
}

}  // namespace joulepod::test
