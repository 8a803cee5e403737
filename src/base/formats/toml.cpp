#include "base/formats/toml.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <sstream>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/formats/embedded.hpp"

namespace joulepod {
namespace {

template <class T>
std::string streamed(const T& value) {
  std::ostringstream out;
  out << value;
  return out.str();
}

std::optional<std::string> text_of(const toml::node& node) {
  if (const auto* value = node.as_string()) return value->get();
  if (const auto* value = node.as_integer()) return std::to_string(value->get());
  if (const auto* value = node.as_floating_point()) return fmt::format("{}", value->get());
  if (const auto* value = node.as_boolean()) return value->get() ? "true" : "false";
  if (const auto* value = node.as_date_time()) return streamed(value->get());
  if (const auto* value = node.as_date()) return streamed(value->get());
  return std::nullopt;
}

bool flatten(const toml::node& node, std::vector<std::string>& items) {
  if (const toml::array* array = node.as_array()) {
    return std::all_of(array->begin(), array->end(),
                       [&](const toml::node& item) { return flatten(item, items); });
  }
  const auto text = text_of(node);
  if (text) items.push_back(*text);
  return text.has_value();
}

/// The parser recurses once for each part of a dotted key, so a long one could overflow the stack.
Result<void> check_key_depth(const TextFile& file) {
  int number = 0;
  for (const std::string_view line : split(file.text, '\n')) {
    ++number;
    int dots = 0;
    for (const char c : line) {
      if (c == ',') dots = 0;
      if (c == '.') ++dots;
      if (dots > limits::toml_key_depth) {
        return bad_input("{}:{}: nested deeper than the limit of {}", file.name, number,
                         limits::toml_key_depth);
      }
    }
  }
  return {};
}

/// What to do about a line that is not TOML. Word processors and web pages put in characters that
/// look right, so those are named.
std::string_view remedy_for_syntax(std::string_view line) {
  for (const std::string_view mark : {"\u201c", "\u201d", "\u201e", "\u2018", "\u2019"}) {
    if (contains(line, mark)) return "the line has curly quotes; retype them as straight ones: \"";
  }
  for (const std::string_view space : {"\u00a0", "\u202f", "\u200b"}) {
    if (contains(line, space)) return "the line has a no-break or invisible space; retype it";
  }
  for (const std::string_view dash : {"\u2013", "\u2014", "\u2212"}) {
    if (contains(line, dash)) return "the line has a long dash; retype it as a plain one: -";
  }
  return "write each key once, as key = value, with text and units in straight quotes: \"6h\"";
}

Result<toml::table> parse_document(const TextFile& file) {
  try {
    return toml::parse(file.text);
  } catch (const toml::parse_error& error) {
    const std::vector<std::string_view> lines = split(file.text, '\n');
    const std::size_t number = std::clamp<std::size_t>(error.source().begin.line, 1, lines.size());
    return bad_input("{}:{}: not valid TOML: {}; {}", file.name, number,
                     printable(error.description()), remedy_for_syntax(lines[number - 1]));
  }
}

/// The key's value, or else that of the key in other letter case or with dashes for underscores.
const toml::node* find_key(const toml::table* table, std::string_view key) {
  if (table == nullptr) return nullptr;
  if (const toml::node* node = table->get(key)) return node;
  for (const auto& [written, node] : *table) {
    if (written.length() == key.size() && replace_all(lower(written.str()), "-", "_") == key)
      return &node;
  }
  return nullptr;
}

}  // namespace

struct TomlTable::Document {
  /// A table that a reader has opened, and the keys that it asked for.
  struct Visit {
    const toml::table* table = nullptr;  // null if the file lacks it
    std::string path;
    std::vector<std::string> known;
    /// Those that were read as values.
    std::vector<std::string> valued;

    std::set<const toml::node*> found;

    const toml::node* ask(std::string_view key) {
      const toml::node* node = find_key(table, key);
      const bool is_new = node == nullptr ? !knows(key) : !found.contains(node);
      if (is_new) known.emplace_back(key);
      if (node != nullptr) found.insert(node);
      return node;
    }
    [[nodiscard]] bool knows(std::string_view key) const {
      return std::ranges::find(known, key) != known.end();
    }
    [[nodiscard]] std::string path_of(std::string_view key) const {
      return path.empty() ? std::string(key) : path + '.' + std::string(key);
    }
    [[nodiscard]] std::string place() const {
      return path.empty() ? "at the top of the file" : fmt::format("in [{}]", printable(path));
    }
  };

  std::string file;
  std::shared_ptr<const toml::table> root;
  std::vector<TomlOverride> overrides;
  std::string advice_on_lists;
  std::deque<Visit> visits;
  std::map<const toml::table*, std::size_t> visit_of;
  std::optional<Error> first_error;

  [[nodiscard]] const TomlOverride* override_of(std::size_t visit, std::string_view key) const {
    const auto found = std::ranges::find_if(overrides, [&](const TomlOverride& candidate) {
      return candidate.path.ends_with(key) && candidate.path == visits[visit].path_of(key);
    });
    return found == overrides.end() ? nullptr : &*found;
  }

  const toml::node* ask_value(std::size_t visit, std::string_view key) {
    visits[visit].valued.emplace_back(key);
    return visits[visit].ask(key);
  }

  [[nodiscard]] std::string remedy_for(std::string_view key, const Visit& here) const {
    for (const Visit& other : visits) {
      if (other.knows(key)) return "it belongs " + other.place();
    }
    return suggest(key, here.known);
  }
};

TomlTable::TomlTable(std::shared_ptr<Document> document, std::size_t index)
    : document_(std::move(document)), index_(index) {}

Result<TomlTable> TomlTable::parse(const TextFile& file) {
  TRY(check_key_depth(file));
  auto document = std::make_shared<Document>();
  document->file = file.name;
  document->root = std::make_shared<toml::table>(TRY(parse_document(file)));
  document->visits.push_back({document->root.get()});
  return TomlTable(std::move(document), 0);
}

Result<TomlTable> TomlTable::read(const std::string& path) {
  return parse(TRY(read_utf8_file(path, limits::settings_file_bytes)));
}

Result<TomlTable> TomlTable::built_in(std::string_view name) {
  for (const EmbeddedFile& file : embedded_files()) {
    if (file.name == name) return parse({fmt::format("catalog/{}", name), std::string(file.text)});
  }
  return failure("this build lacks catalog/{}", name);
}

TomlTable TomlTable::reread(std::vector<TomlOverride> overrides) const {
  auto document =
      std::make_shared<Document>(Document{.file = file(),
                                          .root = document_->root,
                                          .overrides = std::move(overrides),
                                          .advice_on_lists = document_->advice_on_lists});
  document->visits.push_back({document->root.get()});
  return {std::move(document), 0};
}

void TomlTable::advise_on_lists(std::string_view advice) const {
  document_->advice_on_lists = fmt::format(", and {}", advice);
}

std::vector<std::string> TomlTable::asked_paths() const {
  std::vector<std::string> paths;
  for (const Document::Visit& visit : document_->visits) {
    for (const std::string& key : visit.valued) paths.push_back(visit.path_of(key));
  }
  return paths;
}

bool TomlTable::has(std::string_view key) const {
  return document_->visits[index_].ask(key) != nullptr ||
         document_->override_of(index_, key) != nullptr;
}

bool TomlTable::has_table(std::string_view key) const {
  const toml::node* node = document_->visits[index_].ask(key);
  return node != nullptr && node->is_table();
}

void TomlTable::require(std::string_view key) const {
  if (!has(key)) {
    fail(key, fmt::format("\"{}\" is missing; add it {}", key, document_->visits[index_].place()));
  }
}

std::optional<std::string> TomlTable::scalar(std::string_view key) const {
  const toml::node* node = document_->ask_value(index_, key);
  if (const TomlOverride* other = document_->override_of(index_, key)) return other->text;
  if (node == nullptr) return std::nullopt;
  auto text = text_of(*node);
  if (!text) {
    fail(key, fmt::format("{0} takes one value; write {0} = \"...\"{1}", key,
                          document_->advice_on_lists));
  }
  return text;
}

std::vector<std::string> TomlTable::list(std::string_view key) const {
  std::vector<std::string> items;
  const toml::node* node = document_->ask_value(index_, key);
  if (const TomlOverride* other = document_->override_of(index_, key)) return {other->text};
  if (node != nullptr && !flatten(*node, items)) {
    fail(key, fmt::format("{} takes a value or a list of values", key));
  }
  return items;
}

TomlTable TomlTable::table(std::string_view key) const {
  Document::Visit& here = document_->visits[index_];
  const toml::node* node = here.ask(key);
  const toml::table* inner = node == nullptr ? nullptr : node->as_table();
  const std::string path = here.path_of(key);
  if (node != nullptr && inner == nullptr) {
    fail(key, fmt::format("{} is a table; put its keys under a line [{}]", quote(key), path));
  }
  // A table that is opened twice keeps one list of known keys.
  if (inner != nullptr) {
    const auto [visit, is_new] = document_->visit_of.emplace(inner, document_->visits.size());
    if (!is_new) return {document_, visit->second};
  }
  document_->visits.push_back({inner, path});
  return {document_, document_->visits.size() - 1};
}

std::vector<std::string> TomlTable::keys() const {
  const toml::table* here = document_->visits[index_].table;
  std::vector<std::string> names;
  if (here == nullptr) return names;
  for (const auto& entry : *here) names.emplace_back(entry.first.str());
  std::ranges::stable_sort(
      names, {}, [&](const std::string& name) { return here->get(name)->source().begin.line; });
  return names;
}

const std::string& TomlTable::file() const { return document_->file; }

std::string TomlTable::where(std::string_view key) const {
  if (const TomlOverride* other = document_->override_of(index_, key)) return other->place;
  const toml::table* here = document_->visits[index_].table;
  if (here == nullptr) return file();
  const toml::node* node = find_key(here, key);
  return fmt::format("{}:{}", file(), (node == nullptr ? here : node)->source().begin.line);
}

void TomlTable::fail(std::string_view key, std::string_view message) const {
  if (!document_->first_error) {
    document_->first_error = bad_input("{}: {}", where(key), message).value();
  }
}

Result<void> TomlTable::finish() const {
  // A misspelt key also causes "is missing", and is the better thing to hear about.
  TRY(check_keys());
  return check_values();
}

Result<void> TomlTable::check_keys() const {
  for (std::size_t i = 0; i < document_->visits.size(); ++i) {
    const Document::Visit& visit = document_->visits[i];
    const std::string& path = document_->visits[index_].path;
    if (!path.empty() && visit.path != path && !visit.path.starts_with(path + '.')) continue;
    const TomlTable opened(document_, i);
    for (const std::string& key : opened.keys()) {
      if (visit.found.contains(visit.table->get(key))) continue;
      return bad_input("{}: unknown key {} {}; {}", opened.where(key), quote(key), visit.place(),
                       document_->remedy_for(key, visit));
    }
  }
  return {};
}

Result<void> TomlTable::check_values() const {
  if (document_->first_error) return Failure(*document_->first_error);
  return {};
}

}  // namespace joulepod
