#include "inputs/site/weather_file.hpp"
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
           "time,Return air temp (C),Temp 10 min avg "
           "(C),RH\n2024-06-01T00:00Z,30,10,40\n2024-06-01T01:00Z,30,20,60\n",
           "time,feels like temp,temp_max,Indoor temp,tempF,humidex,Outdoor RH\n"
           "2024-06-01T00:00Z,1,2,3,50,4,40%\n2024-06-01T01:00Z,1,2,3,68,4,60%\n",
           "latitude,utc_offset_seconds\n52.5,\"3,600\"\n\ntime,temperature_2m "
           "(°C),relative_humidity_2m (%)\n"
           "2024-06-01T01:00,10,40\n2024-06-01T02:00,20,60\n\ntime,temperature_2m_max "
           "(°C)\n2024-06-01,30\n",
       }) {
    SCOPED_TRACE(text);
    const Weather weather = weather_in(folder.write("weather", text));
    EXPECT_NEAR(mean_of(weather.temperature_c, "2024-06-01T00:00Z", "2024-06-01T01:00Z"), 10, 1e-9);
    EXPECT_NEAR(mean_of(weather.humidity_percent, "2024-06-01T00:00Z", "2024-06-01T02:00Z"), 50,
                1e-9);
  }
}

TEST(WeatherFile, TwoColumnsThatFitAreBothNamed) {
  Warnings warnings;
  must(read_weather({"w.csv", "time,Berlin temp (C),Paris temp (C),rh\n2024-06-01T00Z,9,12,50\n"},
                    {}, warnings));
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("Berlin"), HasSubstr("Paris"))));
}

TEST(WeatherFile, AnOffsetOfNoWholeMinutesIsRefused) {
  Warnings warnings;
  EXPECT_THAT(
      error_of(read_weather({"w.csv", "latitude;utc_offset_seconds\n52.5;3.600\n"}, {}, warnings)),
      HasSubstr("w.csv:2: the UTC offset of 3.6 s"));
}

TEST(WeatherFile, AnEpwServesAnyYearAndGivesTheAltitude) {
  NEEDS_DATA();
  const Weather batang = weather_in(in_data("weather/batang_2589m.epw"));
  EXPECT_NEAR(batang.elevation.value() / units::m, 2589, 1);
  EXPECT_GT(mean_of(batang.temperature_c, "2031-07-01T00:00Z", "2031-08-01T00:00Z"),
            mean_of(batang.temperature_c, "2031-01-01T00:00Z", "2031-02-01T00:00Z") + 5);
}

}  // namespace joulepod::test
