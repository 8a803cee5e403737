#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/core/result.hpp"
#include "base/formats/text_file.hpp"

namespace joulepod {

template <class Parse>
using Parsed = typename std::invoke_result_t<Parse, std::string_view>::value_type;

/// A value that stands in for the file's, or for a key that the file lacks.
struct TomlOverride {
  /// From the top of the file: "layout.tp".
  std::string path;
  std::string text;
  /// For messages: "study.toml:14".
  std::string place;
};

/// A table of a TOML file, read key by key through the parsers that also read flags.
/// Reading goes on after a mistake, and `finish` reports the first. Every key that is asked for
/// counts as known, so ask for all of a table's keys on every path. A file may spell "seq_len" as
/// "Seq-Len".
class TomlTable {
 public:
  static Result<TomlTable> parse(const TextFile& file);
  static Result<TomlTable> read(const std::string& path);
  /// A file of the built-in catalogue, by its path below catalog/.
  static Result<TomlTable> built_in(std::string_view name);

  template <class Parse>
  std::optional<Parsed<Parse>> get(std::string_view key, const Parse& parse_value) const {
    const auto text = scalar(key);
    if (!text) return std::nullopt;
    auto value = parse_value(*text);
    if (value) return *std::move(value);
    fail(key, fmt::format("{}: {}", key, value.error().message));
    return std::nullopt;
  }

  template <class Parse>
  Parsed<Parse> need(std::string_view key, const Parse& parse_value) const {
    require(key);
    return get(key, parse_value).value_or(Parsed<Parse>{});
  }

  /// Sets `target` if the key is there.
  template <class Parse, class Target>
  void update(std::string_view key, const Parse& parse_value, Target& target) const {
    if (auto value = get(key, parse_value)) target = *std::move(value);
  }

  [[nodiscard]] bool has(std::string_view key) const;
  [[nodiscard]] bool has_table(std::string_view key) const;
  void require(std::string_view key) const;
  /// The scalars of an array, nested arrays flattened. A lone scalar is a list of one.
  [[nodiscard]] std::vector<std::string> list(std::string_view key) const;
  /// An absent table reads as an empty one.
  [[nodiscard]] TomlTable table(std::string_view key) const;
  /// In the order of the file.
  [[nodiscard]] std::vector<std::string> keys() const;

  [[nodiscard]] const std::string& file() const;
  /// "job.toml:14": the key's line, or the table's if the key is absent.
  [[nodiscard]] std::string where(std::string_view key) const;
  void fail(std::string_view key, std::string_view message) const;

  /// The first unknown key in this table or below it, or else the file's first other mistake.
  Result<void> finish() const;
  /// The two halves of `finish`.
  Result<void> check_keys() const;
  Result<void> check_values() const;

  /// The top of the same file, with nothing read yet. Each thread can have such a reading.
  [[nodiscard]] TomlTable reread(std::vector<TomlOverride> overrides = {}) const;
  /// Adds to the message about a list where one value belongs: "put lists under [sweep]".
  void advise_on_lists(std::string_view advice) const;
  /// The paths of all the keys whose values were asked for, whether the file has them or not.
  [[nodiscard]] std::vector<std::string> asked_paths() const;

 private:
  struct Document;
  TomlTable(std::shared_ptr<Document> document, std::size_t index);

  [[nodiscard]] std::optional<std::string> scalar(std::string_view key) const;

  std::shared_ptr<Document> document_;
  std::size_t index_;
};

}  // namespace joulepod
