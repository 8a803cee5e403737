#include <filesystem>

#include "base/core/limits.hpp"
#include "inputs/site/grid_file.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

class GridFile : public ::testing::Test {
 protected:
  Result<Grid> read(std::string_view text) {
    return read_grid_file(folder.write("grid.csv", text), options, warnings);
  }
  Grid published(std::string_view name) {
    return must(read_grid_file(in_data(name), options, warnings));
  }
  static double value_at(const Grid& grid, std::string_view time) {
    return grid.g_per_kwh.over({at(time), at(time) + units::s}).values().front();
  }

  TempDir folder;
  GridOptions options;
  Warnings warnings;
};

TEST_F(GridFile, ANulByteIsRefusedWithItsLine) {
  const std::string hole(8, '\0');
  EXPECT_THAT(error_of(read(std::string(300, '\n') + hole)), HasSubstr("grid.csv:301: a NUL byte"));
  EXPECT_THAT(error_of(read("PK" + hole)), HasSubstr("not a text file"));
}

TEST_F(GridFile, ReadsTheSameHoweverItWasSaved) {
  const std::string clean =
      "time,gCO2/kWh\n2024-03-13T00:00Z,100.5\n2024-03-13T01:00Z,200\n2024-03-13T02:00Z,50.25\n";
  std::string utf16 = "\xFF\xFE";
  for (const char c : clean) utf16 += {c, '\0'};
  for (const std::string& text : Words{
           clean,
           utf16,
           "\xEF\xBB\xBF" + replace_all(clean, "\n", "\r\n"),
           replace_all(clean, "\n", "\r"),
           replace_all(clean, ",", "\t"),
           replace_all(replace_all(clean, ",", ";"), ".", ","),
           "Our grid, M\xE4rz\n\n" + clean + ",\n",
           "g/kWh,Time (UTC)\n50.25,13.03.2024 02:00\n100.5,13.03.2024 00:00\n"
           "200,13.03.2024 01:00\n",
           "time,kg CO2e per MWh\n2024-03-13 01:00+01:00,100.5\n2024-03-12 17:00-08:00,200\n"
           "2024-03-13 02:00Z,50.25\n",
           "Report,Grid\nExported,2024-04-01\n" + clean +
               "3 rows\nSource: ours, theirs, and more\n",
           fmt::format("Our grid\n{0}\xEF\xBB\xBFOur grid\n{0}", clean),
           "time UTC+1,intensity\n2024-03-13 01:00,100.5 g/kWh\n2024-03-13 02:00,200 g/kWh\n"
           "2024-03-13 03:00,50.25 g/kWh\n",
           "date,hour,g/kWh\n2024-03-13,0,100.5\n2024-03-13,100,200\n2024-03-13,200,50.25\n",
           "date,time,g/kWh\n45364,0,100.5\n45364,0.041667,200\n45364,0.083333,50.25\n",
           "Date,Hour "
           "Ending,g/kWh\n3/13/2024,1:00,100.5\n3/13/2024,2:00,200\n3/13/2024,3:00,50.25\n",
           "Date,Time "
           "Zone,Hour,g/kWh\n2024-03-13,0,0,100.5\n2024-03-13,0,1,200\n2024-03-13,0,2,50.25\n",
           "id,time,g/"
           "kWh\n#0,2024-03-13T00Z,100.5\n#1,2024-03-13T01Z,200\n#2,2024-03-13T02Z,50.25\n",
           "Time US West,g/kWh\n2024-03-13 00:00,100.5\n2024-03-13 01:00,200\n2024-03-13 "
           "02:00,50.25\n",
           "time,g/kWh\n2024031300,100.5\n2024031301,200\n2024031302,50.25\n",
           "MTU (CET/CEST),g/kWh\n13.03.2024 01:00 - 13.03.2024 02:00,100.5\n"
           "13.03.2024 02:00 - 13.03.2024 03:00,200\n13.03.2024 03:00 - 13.03.2024 04:00,50.25\n",
           "updatedAt,datetime,g/kWh\n2024-03-14T00Z,2024-03-13T00Z,100.5\n"
           "2024-03-14T01Z,2024-03-13T01Z,200\n2024-03-14T02Z,2024-03-13T02Z,50.25\n",
       }) {
    SCOPED_TRACE(text);
    const StepSeries series = must(read(text)).g_per_kwh.recording.value().series;
    EXPECT_EQ(series.period(), (Period{at("2024-03-13T00:00Z"), at("2024-03-13T03:00Z")}));
    EXPECT_THAT(std::vector(series.values().begin(), series.values().end()),
                ::testing::Pointwise(::testing::DoubleNear(1e-9), {100.5, 200.0, 50.25}));
  }
}

TEST_F(GridFile, KeepsTheRepeatedHourOfDaylightSavingApart) {
  options.time.zone = must(TimeZone::parse("Europe/Berlin"));
  const Grid grid =
      must(read("time,g/kWh\n2024-10-27 01:00,1\n2024-10-27 02:00,2\n2024-10-27 02:00,3\n"
                "2024-10-27 03:00,4\n"));
  EXPECT_EQ(value_at(grid, "2024-10-27T00:30Z"), 2);
  EXPECT_EQ(value_at(grid, "2024-10-27T01:30Z"), 3);
}

TEST_F(GridFile, HoursFromOneTo24AreEnds) {
  const Grid grid =
      must(read("date,hour,g/kWh\n2024-03-13,22,7\n2024-03-13,23,8\n2024-03-13,24,9\n"));
  EXPECT_EQ(value_at(grid, "2024-03-13T23:30Z"), 9);
  EXPECT_THAT(warnings, Contains(HasSubstr("end of its interval")));
}

TEST_F(GridFile, OnlyWholeWordsNameABasis) {
  for (const char* heading : {"Local carbon (g/kWh)", "g/kWh (direct and indirect)"})
    EXPECT_EQ(must(read(fmt::format("time,{}\n2024-03-13T00Z,7\n", heading))).basis,
              Basis::unstated);
}

TEST_F(GridFile, APriceMayBeAnAccountantsAndAVolumeIsNone) {
  const Tariff tariff = must(read_price_file(
      folder.write("price.csv", "time,Volume buy (MWh),$/MWh\n2024-03-13T00Z,9,$(12.50)\n"), {},
      warnings));
  EXPECT_EQ(tariff.per_mwh.recording.value().series.values()[0], -12.5);
}

TEST_F(GridFile, ABlankHoldsTheLastValueAndIsNeverZero) {
  const Grid grid =
      must(read("time,g/kWh\n2024-01-01T00:00Z,70\n2024-01-01T01:00Z,\n2024-01-01T02:00Z,90\n"));
  EXPECT_EQ(value_at(grid, "2024-01-01T01:30Z"), 70);
}

TEST_F(GridFile, AnAmbiguityNamesItsRemedy) {
  EXPECT_THAT(error_of(read("time,value\n2024-01-01T00:00Z,70\n2024-01-01T01:00Z,80\n")),
              HasSubstr("--grid-unit"));
  EXPECT_THAT(error_of(read("time,g/kWh\n01/02/2024 00:00,70\n01/02/2024 01:00,80\n")),
              HasSubstr("--date-order"));
  EXPECT_THAT(error_of(read("time,g/kWh\n24-03-13 23:00,70\n24-03-14 00:00,80\n")),
              HasSubstr("the year may come first"));
  EXPECT_THAT(error_of(read("time,value,unit\n2024-01-01T00Z,70,g/kWh\n2024-01-01T01Z,1,kg/kWh\n")),
              AllOf(HasSubstr("grid.csv:3"), HasSubstr("keep one")));
}

TEST_F(GridFile, ABadCellNamesItsLine) {
  EXPECT_THAT(error_of(read("time,g/kWh\n2024-01-01T00:00Z,70\n2024-01-01T01:00Z,8o\n"
                            "2024-01-01T02:00Z,70\n")),
              AllOf(HasSubstr("grid.csv:3"), HasSubstr("8o")));
  EXPECT_THAT(error_of(read("time,g/kWh\n1.71029E+09,70\n")),
              AllOf(HasSubstr("grid.csv:2"), HasSubstr("not a time")));
}

TEST_F(GridFile, InputPastALimitIsRefused) {
  EXPECT_THAT(error_of(read("{\"data\":" + std::string(100'000, '['))), HasSubstr("limit"));
  EXPECT_THAT(error_of(read("{\"data\":[" + std::string(limits::json_values, ','))),
              HasSubstr("limit"));
  EXPECT_THAT(error_of(read(std::string(limits::table_cell_bytes + 1, 'x'))), HasSubstr("limit"));
  std::filesystem::resize_file(folder / "grid.csv", limits::data_file_bytes + 1);
  EXPECT_THAT(error_of(read_grid_file(folder / "grid.csv", options, warnings)), HasSubstr("limit"));
}

TEST_F(GridFile, WhatIsNoTextFileIsCalledByItsName) {
  EXPECT_THAT(error_of(read_grid_file("/dev/zero", options, warnings)), HasSubstr("not a text"));
  EXPECT_THAT(error_of(read_grid_file(folder.path(), options, warnings)), HasSubstr("a folder"));
}

TEST_F(GridFile, ReadsEveryProvidersFile) {
  NEEDS_DATA();
  for (const char* name :
       {"grid/emaps_DE_2023_hourly.csv", "grid/emaps_GB_2024_hourly.csv",
        "grid/neso_GB_2023_forecast_actual.csv", "grid/neso_native_download_2026-01-19.csv",
        "grid/watttime_vessim_CAISO_NORTH_2023-06.csv", "api/emaps_v3_history.json",
        "api/uk_national_fw48h_2024-01-12T0601Z.json"}) {
    const StepSeries series = published(name).g_per_kwh.recording.value().series;
    const double mean = series.integral(series.period()) / (series.period().length() / units::s);
    EXPECT_TRUE(mean > 20 && mean < 700) << name << ": " << mean;
  }
  EXPECT_EQ(published("grid/watttime_vessim_CAISO_NORTH_2023-06.csv").basis, Basis::marginal);
}

TEST_F(GridFile, ElectricityMapsIsDirectUnlessAskedAndTypicalPastItsEnd) {
  NEEDS_DATA();
  const Grid direct = published("grid/emaps_GB_2024_hourly.csv");
  options.basis = Basis::lifecycle;
  EXPECT_EQ(direct.basis, Basis::direct);
  EXPECT_LT(value_at(direct, "2024-05-01T12:00Z"),
            value_at(published("grid/emaps_GB_2024_hourly.csv"), "2024-05-01T12:00Z"));
  EXPECT_THAT(direct.g_per_kwh.typical_parts({at("2024-12-31T00:00Z"), at("2025-01-02T00:00Z")}),
              ElementsAre(Period{at("2025-01-01T00:00Z"), at("2025-01-02T00:00Z")}));
}

}  // namespace joulepod::test
