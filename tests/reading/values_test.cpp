#include "base/formats/values.hpp"

#include "base/formats/human.hpp"
#include "base/formats/timestamp.hpp"
#include "base/formats/toml.hpp"
#include "base/os/http_client.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

template <class A, class B>
concept Addable = requires(A a, B b) {
  a + b;
};
static_assert(Addable<Power, Power> && !Addable<Power, Energy> && !Addable<Instant, Instant>);
static_assert(std::is_same_v<decltype(Power{} * Duration{} * Intensity{}), Mass>);
static_assert(!std::is_convertible_v<double, Power>);

TEST(Values, CarryTheirUnits) {
  EXPECT_EQ(must(parse_duration("1d 12h")) / units::h, 36);
  EXPECT_EQ(must(parse_duration("90min")) / units::h, 1.5);
  EXPECT_EQ(must(parse_power("40kW")) / units::W, 40'000);
  EXPECT_EQ(must(parse_count("1.5T")), 1.5e12);
  EXPECT_DOUBLE_EQ(must(share_in(0, 1)("3%")), 0.03);
}

TEST(Values, ASpanMayBeZeroWhereThatIsAskedFor) {
  for (const char* text : {"0", "0s", "0 min"}) EXPECT_EQ(parse_duration_or_zero(text), Duration{});
  EXPECT_EQ(parse_duration_or_zero("2h"), 2 * units::h);
  for (const char* text : {"6", "-1h", "0 parsecs"}) EXPECT_FALSE(parse_duration_or_zero(text));
}

TEST(Values, AWrongUnitNamesARightOne) {
  EXPECT_THAT(error_of(parse_power("40kWh")), AllOf(HasSubstr("40kWh"), HasSubstr("kW")));
  EXPECT_THAT(error_of(parse_power("40")), HasSubstr("unit"));
  for (const char* text : {"", "6", "-1h", "0s", "nanh", "1e999h", "6 parsecs"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
}

TEST(Times, AreAbsoluteOrASpanFromNow) {
  const Instant now = at("2024-07-07T02:00Z");
  Warnings warnings;
  EXPECT_EQ(must(parse_time("36h", now, warnings)), at("2024-07-08T14:00Z"));
  EXPECT_EQ(must(parse_time("2024-07-06T19:00-07:00", now, warnings)), now);
  EXPECT_THAT(warnings, IsEmpty());
  EXPECT_EQ(must(parse_time("2024-07-07 02:00", now, warnings)), now);
  EXPECT_THAT(warnings, Contains(HasSubstr("UTC")));
  EXPECT_FALSE(parse_time("2023-02-29T00:00Z", now, warnings));
}

TEST(Times, AreReadAsPeopleAndProgramsSpellThem) {
  Warnings warnings;
  for (const char* text : {"13.07.2024 02.30", "13/07/2024 2h30", "July 13th, 2024 at 2:30 AM",
                           "Sat Jul 13 04:30:00 CEST 2024", "2024-07-12 19:30 PDT", "20240713:0230",
                           "2024-07-13T04:30+02:00[Europe/Berlin]", "2024年7月13日 2:30",
                           "20240713T023000Z", "13-Jul-24 2:30:00,000", "7/13/24 2:30 a.m.",
                           "Sat, 13 Jul 2024 08:00:00 +0530", "2024/7/13 4:30 UTC+2"}) {
    EXPECT_EQ(must(parse_time(text, {}, warnings)), at("2024-07-13T02:30Z")) << text;
  }
  for (const char* text :
       {"2024-07-13 2.5", "2024-07-13-02:30", "2024-07-13 02:30 CST", "2024-07-13 02:61",
        "2024-07-13 24:01", "2024-07-13 14:30 PM", "2024-07-13 02:30+15:00", "1.2.3", "2024713"})
    EXPECT_FALSE(parse_time(text, {}, warnings)) << text;
}

TEST(Times, AnAmbiguousDateShowsBothReadings) {
  Warnings warnings;
  EXPECT_THAT(error_of(parse_time("01/02/2024 10:00", {}, warnings)),
              AllOf(HasSubstr("2024-02-01"), HasSubstr("2024-01-02")));
}

TEST(Times, SurviveARoundTripThroughText) {
  for_all(300, [] {
    const Instant t{any_int(0, 2'000'000'000) * units::s};
    holds(at(format_rfc3339(t)) == t, "a time reads back as it was written");
  });
}

TEST(Suggestions, CountSwappedLettersAsOneSlip) {
  EXPECT_EQ(nearest("plna", std::vector<std::string>{"pod", "plan"}), "plan");
}

TEST(Toml, NamesThePastedCharacterThatBreaksALine) {
  EXPECT_THAT(error_of(TomlTable::parse({"a.toml", "[job]\ntime = \u201c6h\u201d\n"})),
              AllOf(HasSubstr("a.toml:2: "), HasSubstr("curly quotes")));
  EXPECT_THAT(error_of(TomlTable::parse({"a.toml", "[job]\ngpus =\u00a08\n"})),
              AllOf(HasSubstr("a.toml:2: "), HasSubstr("no-break")));
}

TEST(Toml, AListInPlaceOfAValueGetsTheReadersAdvice) {
  const TomlTable file = must(TomlTable::parse({"a.toml", "gpus = [1, 2]\n"}));
  file.advise_on_lists("put lists under [sweep]");
  const TomlTable again = file.reread();
  EXPECT_FALSE(again.get("gpus", integer_in(1, 2)));
  EXPECT_THAT(error_of(again.finish()), HasSubstr(", and put lists under [sweep]"));
}

TEST(Toml, TakesAnyCaseOfAKeyButOnlyOnce) {
  const TomlTable file = must(TomlTable::parse({"a.toml", "[Job]\nTime-Limit = \"6h\"\n"}));
  EXPECT_EQ(file.table("job").get("time_limit", parse_duration), 6 * units::h);
  EXPECT_TRUE(file.finish());
  const TomlTable twice = must(TomlTable::parse({"a.toml", "gpus = 1\nGPUs = 2\n"}));
  EXPECT_EQ(twice.get("gpus", integer_in(1, 2)), 1);
  EXPECT_THAT(error_of(twice.finish()), HasSubstr("a.toml:2"));
}

TEST(Urls, PlainHttpIsOnlyForThisMachine) {
  for (const char* url :
       {"https://example.org", "http://localhost:80", "http://[::1]:80/a", "http://127.0.0.2"})
    EXPECT_EQ(parse_safe_url(url), url);
  for (const char* url : {"http://example.org", "http://localhost:80@example.org",
                          "http://example.org#@localhost", "http://", "ftp://localhost"})
    EXPECT_FALSE(parse_safe_url(url)) << url;
  EXPECT_EQ(url_escape("a b/ü"), "a%20b%2F%C3%BC");
}

TEST(Figures, AreRoundedAndUnknownIsNeverZero) {
  EXPECT_EQ(format_number(41234), "41 200");
  EXPECT_EQ(format(1234 * units::kWh), "1.23 MWh");
  EXPECT_EQ(format(std::optional<Mass>()), "unknown");
}

}  // namespace joulepod::test
