#include "accounting/books.hpp"
#include "support/scripted_server.hpp"

namespace joulepod::test {
namespace {

/// By Slurm's readings, ada draws 5 kW on n1 from 00:00 to 02:00, and bo 5 kW on n2 from 01:00.
const std::string read_jobs =
    "JobID|User|Account|Start|End|NodeList|AllocTRES|ConsumedEnergyRaw\n"
    "1|ada|lab|2024-07-01T00:00:00|2024-07-01T02:00:00|n1|gres/gpu=8|36000000\n"
    "2|bo|lab|2024-07-01T01:00:00|2024-07-01T02:00:00|n2|gres/gpu=8|18000000\n";
const Words first_day{"--period", "2024-07-01"};

/// A register that is read every five minutes of 1 July, from minute `first`, while the meter
/// draws these kilowatts in its hours.
std::string register_export(const std::vector<double>& kw, int first = 0, int last = 24 * 60) {
  std::string text = "time,register_kwh\n";
  double kwh = 1000;
  for (int minute = 0; minute <= std::min(last, 60 * static_cast<int>(kw.size())); minute += 5) {
    if (minute > 0) kwh += kw[(minute - 1) / 60] / 12;
    if (minute >= first)
      text += fmt::format("2024-07-01T{:02}:{:02}:00Z,{:.9f}\n", minute / 60, minute % 60, kwh);
  }
  return text;
}

}  // namespace

class SiteMeters : public ::testing::Test {
 protected:
  SiteMeters() { books.import_text(read_jobs); }

  JsonInput import_meter(const std::string& level, const std::string& text,
                         const Words& more = {}) {
    return books.import_text(text, Words{"--meter", level, "--kind", "register"} + more);
  }
  /// PUE is 1.5 in the first hour and 1.25 in the second.
  void import_both() {
    import_meter("it", register_export({8, 12}));
    import_meter("facility", register_export({12, 15}));
  }

  Books books;
};

TEST_F(SiteMeters, WithNoReadingThereIsNoBalance) {
  const JsonInput report = books.report();
  EXPECT_TRUE(report.at("meter").is_null());
  EXPECT_EQ(report["total"]["measured_pue_share"], 0);
}

TEST_F(SiteMeters, TheBalanceClosesAndJobsTakeEachHoursPue) {
  import_both();
  const JsonInput report = books.report(flat_site + Words{"--price", "0.1USD/kWh"});
  const JsonInput& meter = report["meter"];
  EXPECT_NEAR(meter["facility_energy_kwh"], 27, 1e-6);
  EXPECT_NEAR(meter["it_energy_kwh"], 20, 1e-6);
  EXPECT_NEAR(meter["job_energy_kwh"], 15, 1e-6);
  EXPECT_NEAR(meter["unexplained_it_kwh"], 5, 1e-6);
  EXPECT_NEAR(meter["pue"], 1.35, 1e-6);
  EXPECT_NEAR(meter["carbon_kg"], 2.7, 1e-6);
  EXPECT_NEAR(meter["cost"], 2.7, 1e-6);
  EXPECT_TRUE(meter.at("idle_energy_kwh").is_null());
  EXPECT_THAT(meter["findings"], IsEmpty());
  // No job pays for the other IT.
  EXPECT_NEAR(report["total"]["it_energy_kwh"], 15, 1e-6);
  EXPECT_NEAR(report["total"]["facility_energy_kwh"], 5 * 1.5 + 10 * 1.25, 1e-6);
  EXPECT_NEAR(books.receipt("2", flat_site)["mean_pue"], 1.25, 1e-6);
  EXPECT_THAT(books.run(Words{"jobs", "2"} + flat_site).out, HasSubstr("by the measured PUE"));
  EXPECT_NEAR(books.report(flat_site + Words{"--to", "2024-07-01T00:10Z"})["pue"], 1.5, 1e-6);
  EXPECT_TRUE(books.report({"--user", "ada"}).at("meter").is_null());
}

TEST_F(SiteMeters, TextPageAndCsvShowTheBalance) {
  import_both();
  const std::string page = books.files / "page.html";
  EXPECT_THAT(books.run(Words{"report", "--html", page} + flat_site).out,
              AllOf(HasSubstr("Other IT"), HasSubstr("= Facility meter"), HasSubstr("PUE 1.350")));
  EXPECT_THAT(contents_of(page), HasSubstr("Other IT"));
  const auto hours = csv_rows(books.run({"report", "--balance"}).out);
  ASSERT_EQ(hours.size(), 2);
  EXPECT_NEAR(std::stod(hours[0].at("pue")), 1.5, 1e-6);
  EXPECT_NEAR(std::stod(hours[1].at("unexplained_it_kwh")), 2, 1e-6);
}

TEST_F(SiteMeters, TheModelStandsInWhereAMeterHasNoReading) {
  import_meter("it", register_export({8}));
  import_meter("facility", register_export({12, 15}));
  const JsonInput report = books.report();
  EXPECT_NEAR(report["total"]["facility_energy_kwh"], 5 * 1.5 + 10 * 1.2, 1e-6);
  EXPECT_NEAR(report["total"]["measured_pue_share"], 1.0 / 3, 1e-6);
  EXPECT_NEAR(report["meter"]["it_coverage"], 0.5, 1e-9);
  EXPECT_NEAR(report["meter"]["unexplained_it_kwh"], 3, 1e-6);
  EXPECT_NEAR(report["meter"]["unexplained_facility_kwh"], 15 - 10 * 1.2, 1e-6);
  EXPECT_THAT(books.run({"report"}).out, HasSubstr("by the measured PUE for 33.3%"));
}

TEST_F(SiteMeters, AMeterThatIsReadSeldomGivesOnePueForItsWholeReading) {
  import_meter("it", register_export({8, 12, 10, 10}));
  import_meter("facility", "time,register_kwh\n2024-07-01T00:00Z,0\n2024-07-01T04:00Z,56\n");
  EXPECT_NEAR(books.receipt("2", flat_site)["mean_pue"], 1.4, 1e-6);
}

TEST_F(SiteMeters, RepeatedAndOverlappingExportsCountOnce) {
  const std::vector<double> kw{8, 12};
  EXPECT_EQ(import_meter("it", register_export(kw, 0, 70))["meter"]["added_s"], 4200);
  EXPECT_EQ(import_meter("it", register_export(kw, 20))["meter"]["added_s"], 3000);
  const JsonInput again = import_meter("it", register_export(kw))["meter"];
  EXPECT_EQ(again["added_s"], 0);
  EXPECT_EQ(again["unchanged_s"], 7200);
  EXPECT_NEAR(books.report()["meter"]["it_energy_kwh"], 20, 1e-6);

  const Books merged;
  for (int i = 0; i < 2; ++i) merged.import_file(books.path("state"));
  EXPECT_NEAR(merged.report()["meter"]["it_energy_kwh"], 20, 1e-6);
}

TEST_F(SiteMeters, AWrongImportCanBeReplacedOrRemoved) {
  import_meter("it", register_export({80, 120}));
  EXPECT_THAT(import_meter("it", register_export({8, 12}))["warnings"].dump(),
              HasSubstr("replaces other readings"));
  EXPECT_NEAR(books.report()["meter"]["it_energy_kwh"], 20, 1e-6);
  EXPECT_THAT(books.run(Words{"import", "--meter", "it", "--remove"} + first_day).out,
              HasSubstr("Removed"));
  EXPECT_TRUE(books.report().at("meter").is_null());
}

TEST_F(SiteMeters, AMeterThatReadsTooLittleIsAFinding) {
  import_meter("it", register_export({8, 7}));
  import_meter("facility", register_export({6, 14}));
  const JsonInput report = books.report();
  const JsonInput& findings = report["meter"]["findings"];
  ASSERT_EQ(findings.size(), 2);
  EXPECT_EQ(findings[0]["kind"], "it_below_nodes");
  EXPECT_EQ(findings[0]["first"], "2024-07-01T01:00:00Z");
  EXPECT_EQ(findings[1]["kind"], "facility_below_it");
  EXPECT_THAT(report["notes"].dump(), HasSubstr("read less than its nodes"));
  EXPECT_NEAR(books.receipt("1", flat_site)["mean_pue"], (1.2 + 2) / 2, 1e-6);
}

TEST_F(SiteMeters, AGroupHasItsOwnBalanceAndPue) {
  import_both();
  EXPECT_THAT(books.try_import("x.csv", {"--meter", "it", "--group", "hall"}).err,
              HasSubstr("--nodes"));
  import_meter("it", register_export({1, 6}), {"--group", "hall", "--nodes", "n2"});
  import_meter("facility", register_export({1.1, 6.6}), {"--group", "hall"});
  const JsonInput meter = books.report()["meter"];
  EXPECT_NEAR(meter["it_energy_kwh"], 20, 1e-6);
  EXPECT_EQ(meter["groups"].at(0)["name"], "hall");
  EXPECT_NEAR(meter["groups"][0]["unexplained_it_kwh"], 2, 1e-6);
  EXPECT_NEAR(books.receipt("2", flat_site)["mean_pue"], 1.1, 1e-6);
  EXPECT_NEAR(books.receipt("1", flat_site)["mean_pue"], 1.375, 1e-6);
  EXPECT_EQ(books.report({"--nodes", "n2"})["meter"]["groups"].size(), 1);
  EXPECT_TRUE(books.report({"--nodes", "n1"}).at("meter").is_null());
}

TEST_F(SiteMeters, AClosedPeriodKeepsItsReadings) {
  import_both();
  const JsonInput filed = books.report(first_day + flat_site + Words{"--close", "--force"});
  import_meter("facility", register_export({16, 24, 9}));
  books.run(Words{"import", "--meter", "it", "--remove", "--from", "2024-07-01T00:00Z", "--to",
                  "2024-07-01T01:00Z"});
  const JsonInput later = books.report(first_day);
  EXPECT_EQ(later["meter"], filed["meter"]);
  EXPECT_EQ(later["total"]["carbon_kg"], filed["total"]["carbon_kg"]);
  EXPECT_NEAR(later["total"]["adjustment_facility_energy_kwh"], 5 * 1.2 + 10 * 2 - 20, 1e-6);
  EXPECT_THAT(later["notes"].dump(), HasSubstr("have changed since it was closed"));
  EXPECT_NEAR(books.receipt("2")["mean_pue"], 1.25, 1e-6);
  EXPECT_NEAR(books.report(first_day + Words{"--reopen"})["meter"]["facility_energy_kwh"], 49,
              1e-6);
}

TEST_F(SiteMeters, RatesAndDemandChargesAreReportedAndFrozen) {
  const auto configure = [&](const char* per_kw) {
    books.configure(fmt::format(
        "[site]\ntimezone = \"Europe/Berlin\"\npue = 1.2\ngrid = \"100g/kWh\"\n"
        "[site.tariff.rates.night]\nprice = \"0.1EUR/kWh\"\nhours = \"00:00-03:00\"\n"
        "[site.tariff.rates.day]\nprice = \"0.3EUR/kWh\"\n"
        "[site.tariff.demand.early]\nprice = \"{}\"\nwindow = \"15min\"\nhours = \"00:00-03:00\"\n",
        per_kw));
  };
  configure("10EUR/kW");
  const JsonInput estimated = books.report(Words{})["demand_charges"].at(0);
  EXPECT_EQ(estimated["evidence"], "estimated");
  EXPECT_NEAR(estimated["cost"], 10 * 5 * 1.2, 1e-6);

  import_both();
  const JsonInput filed = books.report({"--period", "2024-07", "--close", "--force"});
  EXPECT_NEAR(filed["meter"]["cost"], 12 * 0.1 + 15 * 0.3, 1e-6);
  EXPECT_NEAR(filed["total"]["cost"], 7.5 * 0.1 + 12.5 * 0.3, 1e-6);
  const JsonInput& measured = filed["demand_charges"].at(0);
  EXPECT_EQ(measured["evidence"], "measured");
  EXPECT_EQ(measured["month"], "2024-07");
  EXPECT_NEAR(measured["peak_kw"], 12, 1e-6);
  EXPECT_EQ(measured["lower_bound"], true);

  configure("99EUR/kW");
  import_meter("facility", register_export({16, 24}));
  EXPECT_EQ(books.report({"--period", "2024-07"})["demand_charges"], filed["demand_charges"]);
  EXPECT_THAT(books.run({"report", "--period", "2024-07"}).out, HasSubstr("at least 120.00 EUR"));
  EXPECT_THAT(books.report({"--user", "ada"})["demand_charges"], IsEmpty());
}

TEST_F(SiteMeters, APrometheusQueryIsImported) {
  const ScriptedServer prometheus([](const ScriptedServer::Request& /*asked*/) {
    std::vector<std::string> values;
    for (int minute = 0; minute <= 120; ++minute)
      values.push_back(fmt::format("[{},\"11000\"]", 1719792000 + 60 * minute));
    return ScriptedServer::Answer{
        R"({"status":"success","data":{"resultType":"matrix","result":[{"metric":{},"values":[)" +
        join(values, ",") + "]}]}}"};
  });
  books.import_file(prometheus.url(),
                    first_day + Words{"--meter", "it", "--query", "sum(pdu)", "--unit", "W"});
  EXPECT_EQ(prometheus.requests().at(0).parameter("query"), "sum(pdu)");
  EXPECT_NEAR(books.report()["meter"]["unexplained_it_kwh"], 22 - 15, 0.2);
}

TEST_F(SiteMeters, FlagsThatDoNotGoTogetherAreRefused) {
  const std::string file = books.files.write("pdu.csv", register_export({8}));
  EXPECT_THAT(books.try_import(file).err, HasSubstr("add --meter"));
  EXPECT_THAT(books.try_import(file, {"--meter", "pdu"}).err, HasSubstr("facility"));
  EXPECT_THAT(books.try_import(file, {"--unit", "kW"}).err, HasSubstr("goes with --meter"));
  EXPECT_THAT(books.try_import(file, {"--meter", "it", "--nodes", "n1"}).err, HasSubstr("--group"));
  EXPECT_THAT(books.try_import(file, {"--meter", "it", "--query", "up"}).err, HasSubstr("URL"));
}

TEST(SiteMeter, ARealExportIsReportedWithNoUsage) {
  NEEDS_DATA();
  const Books books;
  const JsonInput imported =
      books.import_file(in_data("telemetry/meter_demand_response_256gpu.csv"), {"--meter", "it"});
  const JsonInput meter = books.report()["meter"];
  EXPECT_GT(meter["it_energy_kwh"], 100);
  EXPECT_NEAR(meter["it_energy_kwh"], number_at(imported["meter"], "energy_j") / 3.6e6, 1e-6);
  EXPECT_EQ(meter["unexplained_it_kwh"], meter["it_energy_kwh"]);
  EXPECT_THAT(books.run({"report"}).out, HasSubstr("= IT meter"));
}

}  // namespace joulepod::test
