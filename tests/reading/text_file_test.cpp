#include "base/formats/text_file.hpp"

#include "base/formats/file_warnings.hpp"
#include "base/formats/table.hpp"
#include "base/formats/toml.hpp"
#include "base/formats/values.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

class TextFiles : public ::testing::Test {
 protected:
  void SetUp() override {
    set_file_warning_handler([this](const std::string& text) { warnings.push_back(text); });
  }
  void TearDown() override {
    set_file_warning_handler(nullptr);
    must(set_data_encoding("UTF-8"));
  }

  Result<std::string> read(std::string_view bytes) {
    return TRY(read_text_file(folder.write("data.csv", bytes), 1 << 20)).text;
  }

  TempDir folder;
  Warnings warnings;
};

TEST_F(TextFiles, ABadByteChangesNoOtherTextAndIsWarnedOfOnce) {
  for (int reading = 0; reading < 2; ++reading) {
    EXPECT_EQ(must(read("münchen\r\nbonn\rcaf\xE9 \x81 köln \xC3")),
              "münchen\nbonn\ncaf\ufffd \ufffd köln \ufffd");
  }
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("data.csv:3: "), HasSubstr("--encoding"))));
}

TEST_F(TextFiles, ACharacterMayLieAcrossTwoBlocks) {
  std::string text;
  for (int i = 0; i < 50'000; ++i) text += "€";
  EXPECT_EQ(must(read(text)), text);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(TextFiles, ABadUnitOfUtf16LeavesTheRestInStep) {
  using namespace std::string_view_literals;
  EXPECT_EQ(must(read("\xFE\xFF\0a\xD8\0\0\n\0z\0"sv)), "a\ufffd\nz\ufffd");
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("data.csv:1: "), HasSubstr("UTF-16BE"))));
}

TEST_F(TextFiles, TheNamedEncodingYieldsToAByteOrderMarkAndSparesToml) {
  must(set_data_encoding("windows-1252"));
  EXPECT_EQ(must(read("\x80/MWh")), "€/MWh");
  EXPECT_EQ(must(read("\ufeff€/MWh")), "€/MWh");
  const TomlTable site = must(TomlTable::read(folder.write("site.toml", "name = \"Köln\"")));
  EXPECT_EQ(site.get("name", parse_text), "Köln");
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(TextFiles, Utf16WithNoMarkNeedsItsName) {
  const std::string bytes("a\0\n\0b\0", 6);
  EXPECT_THAT(error_of(read(bytes)), AllOf(HasSubstr("data.csv:1: "), HasSubstr("--encoding")));
  must(set_data_encoding("utf-16le"));
  EXPECT_EQ(must(read(bytes)), "a\nb");
}

TEST_F(TextFiles, TotalsAreNeverLeftOutSilently) {
  Table table = must(Table::parse({"t.csv", "id,n\na,1\nSubtotal,1\nb,2\nTotal,3\n"}));
  must(table.use_header(0));
  EXPECT_THAT(must(table.numbers(1)), ElementsAre(1, 2));
  EXPECT_THAT(warnings, ElementsAre("t.csv:3: a row of totals is left out (2 in all)"));
}

TEST_F(TextFiles, ACommandTakesTheEncodingAndPrintsTheWarning) {
  const std::string prices = folder.write("price.csv", "time,\x80/MWh\n2024-07-07T00:00Z,90\n");
  Words words{"when",   "--power",  "1kW",   "--duration", "1h",      "--deadline", "2h",
              "--grid", "300g/kWh", "--pue", "1.2",        "--price", prices};
  EXPECT_THAT(joulepod(words).err,
              ::testing::ContainsRegex("warning: .*price.csv:1: .*--encoding"));
  words.insert(words.end(), {"--encoding", "windows-1252"});
  EXPECT_THAT(joulepod(words).out, HasSubstr("EUR"));
  words.back() = "klingon";
  EXPECT_THAT(joulepod(words).err, HasSubstr("--encoding: unknown encoding \"klingon\""));
}

}  // namespace joulepod::test
