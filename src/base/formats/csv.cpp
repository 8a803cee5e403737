#include "base/formats/csv.hpp"

#include "base/core/text.hpp"

namespace joulepod {
namespace {

std::string csv_cell(const Json& value) {
  if (value.is_null()) return "";
  if (value.is_number() || value.is_boolean()) return value.dump();
  std::string text;
  if (value.is_string()) text = value.get<std::string>();
  if (value.is_array()) {
    for (const Json& item : value) {
      if (!text.empty()) text += "; ";
      text += item.is_string() ? item.get<std::string>() : item.dump();
    }
  }
  text = printable(text);
  if (trim(text).find_first_of("=+-@") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  return '"' + replace_all(text, "\"", "\"\"") + '"';
}

}  // namespace

std::string csv_line(const Json& cells) {
  std::vector<std::string> texts;
  for (const Json& cell : cells) texts.push_back(csv_cell(cell));
  return join(texts, ",") + '\n';
}

std::string to_csv(const Json& header, const Json& rows) {
  std::string text = csv_line(header);
  for (const Json& row : rows) {
    Json cells = Json::array();
    for (const Json& key : header) cells.push_back(row.at(key.get<std::string>()));
    text += csv_line(cells);
  }
  return text;
}

}  // namespace joulepod
