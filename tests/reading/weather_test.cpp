#include "site/weather_file.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

Weather weather_in(const std::string& path) {
  Warnings warnings;
  return must(read_weather_file(path, {}, warnings));
}

double mean_of(const Signal& signal, const char* from, const char* to) {
  const Period period{at(from), at(to)};
  return signal.over(period).integral(period) / (period.length() / units::s);
}

TEST(WeatherFile, OpenMeteoJsonItsCsvAndFahrenheitAgree) {
  const TempDir folder;
  for (const char* text : {
           R"({"utc_offset_seconds":3600,"elevation":38,
               "hourly_units":{"temperature_2m":"°C","relative_humidity_2m":"%"},
               "hourly":{"time":["2024-06-01T01:00","2024-06-01T02:00"],
                         "temperature_2m":[10,20],"relative_humidity_2m":[40,60]}})",
           "latitude,longitude,elevation,utc_offset_seconds,timezone,timezone_abbreviation\n"
           "52.5,13.4,38,3600,Etc/GMT-1,+01\n\ntime,temperature_2m (°C),relative_humidity_2m (%)\n"
           "2024-06-01T01:00,10,40\n2024-06-01T02:00,20,60\n",
           "Time;Temperature (°F);Humidity (%)\n2024-06-01T00:00Z;50;40\n2024-06-01T01:00Z;68;60\n",
       }) {
    SCOPED_TRACE(text);
    const Weather weather = weather_in(folder.write("weather", text));
    EXPECT_NEAR(mean_of(weather.temperature_c, "2024-06-01T00:00Z", "2024-06-01T01:00Z"), 10, 1e-9);
    EXPECT_NEAR(mean_of(weather.humidity_percent, "2024-06-01T00:00Z", "2024-06-01T02:00Z"), 50,
                1e-9);
  }
}

TEST(WeatherFile, AnEpwServesAnyYearAndGivesTheAltitude) {
  NEEDS_DATA();
  const Weather batang = weather_in(in_data("weather/batang_2589m.epw"));
  EXPECT_NEAR(batang.elevation.value() / units::m, 2589, 1);
  EXPECT_GT(mean_of(batang.temperature_c, "2031-07-01T00:00Z", "2031-08-01T00:00Z"),
            mean_of(batang.temperature_c, "2031-01-01T00:00Z", "2031-02-01T00:00Z") + 5);
}

}  // namespace joulepod::test
