#include "base/formats/timed_table.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

Result<Table> table_of_ids(const std::string& text) {
  Table table = TRY(Table::parse({"t.csv", text}));
  TRY(table.use_header_with("id"));
  return table;
}

Result<Numbers> second_column(const std::string& text) {
  return TRY(table_of_ids(text)).numbers(1);
}

TEST(Table, LeavesOutTotalsAndCommentsButNotRowsThatResembleThem) {
  EXPECT_THAT(must(second_column("id,n\n1,5\n#2,6\n# a, b\n3,7\nTotal,12\n```\n")),
              ElementsAre(5, 7));
  EXPECT_THAT(must(second_column("id,n\n#1,5\n#N/A,6\nsum,7\nsum,8\n")), ElementsAre(5, 6, 7, 8));
}

TEST(Table, ReadsAGroupedNumberOrOneWithItsUnit) {
  EXPECT_THAT(must(second_column("id;power [W]\na;400.25 W\nb;1 200 W\nc;[N/A]\n")),
              ElementsAre(400.25, 1200, std::nullopt));
}

TEST(Table, RefusesWhatItWouldMisread) {
  EXPECT_THAT(error_of(second_column("id,n\na,12 34\n")), HasSubstr("t.csv:2"));
  EXPECT_THAT(error_of(second_column("id,n\na,[12]\n")), HasSubstr("t.csv:2"));
  EXPECT_THAT(error_of(second_column("id,n,N\na,1,1\nb,2,3\n")), HasSubstr("t.csv:3: two columns"));
  EXPECT_THAT(error_of(second_column("id,n\n\"a,1\nb,2\n\"c\",3\n")),
              HasSubstr("t.csv:2: a quote"));
}

TEST(Table, AQuotedCellMayHoldSeparatorsQuotesAndLines) {
  const Table table =
      must(table_of_ids("id\tnote\tn\n\t \"a\tb \"\"c\"\"\nd\"\t1\r\nx\t19\" rack\t2"));
  EXPECT_EQ(table.cell(0, 1), "a\tb \"c\"\nd");
  EXPECT_EQ(table.cell(1, 1), "19\" rack");
  EXPECT_EQ(table.where(1), "t.csv:4");
  EXPECT_THAT(error_of(table_of_ids("id,n\na,\"1\nb,2\n")), HasSubstr("t.csv:2: a quote"));
}

TEST(Table, ARowWithADateIsNoTotal) {
  EXPECT_EQ(must(table_of_ids("id,time\nmarginal,2024-07-01\naverage,2024-07-01\n")).rows(), 2);
}

TEST(Table, ACountLosesOnlyTheMarksThatGroupIt) {
  for (const char* text : {"1234567", "1,234,567", "1.234.567", "1 234 567", "1'234'567"})
    EXPECT_EQ(ungrouped_digits(text), "1234567");
  for (const char* text : {"12.50", "1.23K", "1-02:00:00"}) EXPECT_EQ(ungrouped_digits(text), text);
}

TEST(Table, OneColumnKeepsItsLines) {
  const Table column = must(table_of_ids("id,n\n\na,\nb,2\n")).only_column(1);
  EXPECT_EQ(column.cell(1, 0), "2");
  EXPECT_EQ(column.where(1), "t.csv:4");
}

TEST(Table, ALogOfTwoGpusPassesTwiceThroughTheRepeatedHour) {
  std::string text = "id,time\n";
  for (const char* clock : {"01:59:00", "02:00:00", "02:59:00.1", "02:00:00.2", "03:00:00"})
    text += fmt::format("0,2024-10-27 {0}\n1,2024-10-27 {0}\n", clock);
  Warnings warnings;
  const Times times =
      must(read_times(must(table_of_ids(text)), {must(TimeZone::parse("CET"))}, warnings));
  EXPECT_EQ(times[3], at("2024-10-27T00:00Z"));
  EXPECT_EQ(times[6], at("2024-10-27T01:00:00.2Z"));
  EXPECT_TRUE(std::ranges::is_sorted(times));
}

}  // namespace joulepod::test
