#pragma once

#include <optional>
#include <string>

#include "base/formats/toml.hpp"
#include "base/formats/values.hpp"

namespace joulepod {

/// A value as the user typed it, in a flag or in a file, with where that was.
struct Setting {
  std::string text;
  /// "--deadline" or "job.toml:14"
  std::string place;
  /// The file that holds it, beside which a relative path starts; empty for a flag.
  std::string file;

  [[nodiscard]] std::string path() const { return path_beside(file, text); }

  template <class Parse>
  [[nodiscard]] Result<Parsed<Parse>> read(const Parse& parse) const {
    return located(place, parse(text));
  }
};

using OptionalSetting = std::optional<Setting>;

inline OptionalSetting setting_in(const TomlTable& table, std::string_view key) {
  const auto text = table.get(key, parse_text);
  if (!text) return std::nullopt;
  return Setting{*text, table.where(key), table.file()};
}

/// Reads a path in a file: a relative one starts in that file's folder.
inline Parser<std::string> path_in(const TomlTable& table) {
  return [file = table.file()](std::string_view text) -> Result<std::string> {
    return path_beside(file, TRY(parse_text(text)));
  };
}

/// Sets `target` if there is a setting.
template <class Parse, class Target>
Result<void> update(const OptionalSetting& setting, const Parse& parse, Target& target) {
  if (setting) target = TRY(setting->read(parse));
  return {};
}

/// A setting that is both a flag and a key of a file. The flag spells the key with dashes.
template <class Settings>
struct SettingKey {
  std::string_view key;
  OptionalSetting Settings::*setting;
  std::string_view value_name;
  std::string_view help;
};

/// Fills the settings that no flag has set from the table.
template <class Settings, class Keys>
void fill_from(const TomlTable& table, const Keys& keys, Settings& settings) {
  for (const SettingKey<Settings>& key : keys) {
    OptionalSetting in_file = setting_in(table, key.key);
    if (!(settings.*key.setting)) settings.*key.setting = std::move(in_file);
  }
}

}  // namespace joulepod
