#pragma once

#include <map>
#include <set>

#include "support/fake_node.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

inline const Words flat_site{"--pue", "1.2", "--grid", "100g/kWh"};
inline const std::string sacct_header =
    "JobID|User|Account|Partition|State|Start|End|NodeList|AllocTRES|JobName\n";

/// One line under `sacct_header`. The times are hours and minutes of 1 July 2024.
inline std::string sacct_line(int job, const std::string& user, const std::string& start,
                              const std::string& end, int gpus, const std::string& node = "node1",
                              const std::string& name = "train") {
  return fmt::format(
      "{}|{}|lab|gpu|COMPLETED|2024-07-01T{}:00|2024-07-01T{}:00|{}|gres/gpu={},node=1|{}\n", job,
      user, start, end, node, gpus, name);
}

/// A node that is used for its ledger.
class Books : public FakeNode {
 public:
  [[nodiscard]] Finished try_import(const std::string& source, const Words& more = {}) const {
    return run(Words{"import", source, "--timezone", "UTC", "--json"} + more);
  }
  JsonInput import_file(const std::string& source, const Words& more = {}) const {
    return try_import(source, more).json();
  }
  JsonInput import_text(const std::string& text, const Words& more = {}) const {
    return import_file(files.write("input", text), more);
  }
  [[nodiscard]] JsonInput report(const Words& more = flat_site) const {
    return run(Words{"report", "--json"} + more).json();
  }
  [[nodiscard]] JsonInput jobs() const {
    return run(Words{"jobs", "--json"} + flat_site).json().at("jobs");
  }
  /// In order, so that two ledgers can be compared.
  [[nodiscard]] std::multiset<std::string> audit() const {
    const std::string text = run(Words{"report", "--audit"} + flat_site).out;
    std::multiset<std::string> lines;
    for (const std::string_view line : split(text, '\n')) lines.emplace(line);
    return lines;
  }

  TempDir files;
};

/// The rows of CSV that has no quoted cell, by heading.
inline std::vector<std::map<std::string, std::string>> csv_rows(const std::string& text) {
  const std::vector<std::string_view> lines = split(trim(text), '\n');
  const std::vector<std::string_view> header = split(lines.at(0), ',');
  std::vector<std::map<std::string, std::string>> rows(lines.size() - 1);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::vector<std::string_view> cells = split(lines[row + 1], ',');
    for (std::size_t i = 0; i < header.size(); ++i) rows[row][std::string(header[i])] = cells.at(i);
  }
  return rows;
}

inline double number_at(const JsonInput& object, const char* key) {
  return object.at(key).get<double>();
}

}  // namespace joulepod::test
