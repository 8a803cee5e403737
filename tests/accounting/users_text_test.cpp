#include "accounting/books.hpp"
#include "base/core/utf8.hpp"
#include "base/formats/csv.hpp"
#include "base/formats/html.hpp"
#include "base/formats/metrics.hpp"
#include "base/formats/record.hpp"

namespace joulepod::test {
namespace {

const std::string steering_name = "a\x1b[2J\u009b2J\u202eb\u2028c";
const std::string steering_name_spelled = R"(a\x1b[2J\u009b2J\u202eb\u2028c)";

auto has_no_control() {
  return AllOf(Not(HasSubstr("\x1b")), Not(HasSubstr("\u009b")), Not(HasSubstr("\u202e")),
               Not(HasSubstr("\u2028")));
}

}  // namespace

TEST(UsersText, ControlsAndBrokenBytesAreSpelledOut) {
  EXPECT_EQ(printable(steering_name), steering_name_spelled);
  EXPECT_EQ(printable("\u0085\u2029\u2066\u2069\u200f\u061c\x7f\n"),
            R"(\u0085\u2029\u2066\u2069\u200f\u061c\x7f\x0a)");
  // A bare C1 byte, an overlong ESC, a surrogate, a code past Unicode's last, and a cut character.
  EXPECT_EQ(printable("\x9b|\xc0\x9b|\xed\xa0\x80|\xf4\x90\x80\x80|\xe5\xad"),
            R"(\x9b|\xc0\x9b|\xed\xa0\x80|\xf4\x90\x80\x80|\xe5\xad)");
  EXPECT_EQ(printable_lines("a\tb\r\n"), "a\tb\\x0d\n");
}

TEST(UsersText, EveryScriptIsUntouched) {
  for (const std::string name :
       {"münchen", "学習ジョブ", "تدريب", "می\u200cخواهم", "👩\u200d🔬❤\ufe0f", "Û›\u00a0"}) {
    EXPECT_EQ(printable(name), name);
    EXPECT_EQ(html::escape(name), name);
    EXPECT_EQ(csv_line(Json::array({name})), name + '\n');
    EXPECT_EQ(compact(name), '"' + name + '"');
  }
}

TEST(UsersText, ACutSplitsNoCharacter) {
  const std::string text = "aü学🔬";
  const std::vector<std::size_t> kept{0, 1, 1, 3, 3, 3, 6, 6, 6, 6, 10, 10};
  for (std::size_t most = 0; most < kept.size(); ++most)
    EXPECT_EQ(cut_text(text, most).size(), kept[most]) << most;
  EXPECT_EQ(cut_text(std::string(20, '\x80'), 10).size(), 10);
}

TEST(UsersText, EachFormatEscapesItsOwnWay) {
  EXPECT_EQ(compact(steering_name + '\x7f'), R"("a\u001b[2J\u009b2J\u202eb\u2028c\u007f")");
  EXPECT_EQ(JsonInput::parse(to_text(Json{{"name", steering_name}}))["name"], steering_name);
  EXPECT_EQ(csv_line({steering_name, "\t=1", "a\r\nb,"}),
            steering_name_spelled + R"(,\x09=1,"a\x0d\x0ab,")" + '\n');
  EXPECT_EQ(html::escape(steering_name), steering_name_spelled);
  Metrics metrics;
  metrics.add("info", "A name.", 1, {{"name", steering_name + '\xff'}});
  EXPECT_THAT(metrics.text(), AllOf(has_no_control(), HasSubstr(R"(\\u202eb\\u2028c\\xff")")));
}

TEST(UsersText, NoCommandPassesOnAJobsControls) {
  const Books books;
  books.import_text(sacct_header +
                    sacct_line(1, steering_name, "03:00", "04:00", 1, "n1", steering_name));
  for (const Words& command : std::vector<Words>{{"jobs"},
                                                 {"jobs", "1"},
                                                 {"jobs", "--csv"},
                                                 {"jobs", "--json"},
                                                 {"report", "--csv"},
                                                 {"report", "--json"},
                                                 {"report", "--audit"},
                                                 {"report", "--html", books.path("report.html")}}) {
    EXPECT_THAT(books.run(command + flat_site).out,
                AllOf(has_no_control(), HasSubstr(R"(\u202eb)")))
        << join(command, " ");
  }
  EXPECT_THAT(contents_of(books.path("report.html")), has_no_control());
  EXPECT_EQ(books.receipt("1")["name"], steering_name);

  const Finished hook = books.prolog("2", "0", steering_name);
  EXPECT_THAT(hook.err, AllOf(has_no_control(), HasSubstr(steering_name_spelled)));
  EXPECT_THAT(contents_of(books.path("state/joulepod.log")), has_no_control());
  EXPECT_THAT(contents_of(books.path("jobs/2/status")), has_no_control());
}

TEST(UsersText, ALongNameEndsAtACharacter) {
  const Books books;
  std::string name = "a";
  while (name.size() < 300) name += "学";
  books.import_text(sacct_header + sacct_line(1, "ada", "03:00", "04:00", 1, "n1", name));
  EXPECT_EQ(books.receipt("1")["name"], name.substr(0, 253));
  const Finished done = books.run({"run", "--observe", "--json", "--", name});
  EXPECT_EQ(done.json()["jobs"][0]["name"], name.substr(0, 253));
}

}  // namespace joulepod::test
