#include "hardware/profile_book.hpp"

#include "core/limits.hpp"
#include "formats/values.hpp"

namespace joulepod {
namespace {

std::vector<std::string> request_parts(std::string_view request) {
  std::string list(request);
  std::ranges::replace_if(
      list, [](char c) { return c == '+' || c == '\n' || c == '\r'; }, ',');
  std::vector<std::string> parts;
  for (const std::string_view part : split(list, ',')) {
    if (!trim(part).empty()) parts.emplace_back(trim(part));
  }
  return parts;
}

std::optional<Recipe> read_recipe(const TomlTable& table, const std::string& model) {
  Recipe recipe{model};
  for (const std::string& name : table.list("native")) {
    const auto id = parse_native_id(name);
    if (id) recipe.native.insert(*id);
    if (!id) table.fail("native", id.error().message);
  }
  if (table.get("cap", parse_text).value_or("").ends_with('%')) {
    recipe.cap_share = table.get("cap", share_in(0.05, 2));
  } else {
    recipe.cap = table.get("cap", parse_gpu_power);
  }
  recipe.clock = table.get("clock", parse_gpu_clock);
  table.update("above_baseline", parse_bool, recipe.above_baseline);
  if (table.has("native") || table.has("cap") || table.has("clock")) return recipe;
  return std::nullopt;
}

bool is_usable_name(const std::string& name) {
  return !name.empty() && name.size() <= 64 && !native_ids_in(name) &&
         std::ranges::all_of(name, [](char c) {
           return is_letter(c) || is_digit(c) || c == '-' || c == '_' || c == '.';
         });
}

}  // namespace

bool names_model(std::string_view device_name, std::string_view model) {
  const std::vector<std::string> device = words_of(device_name);
  const std::vector<std::string> wanted = words_of(model);
  return wanted.empty() ||
         std::search(device.begin(), device.end(), wanted.begin(), wanted.end()) != device.end();
}

ProfileBook ProfileBook::read(const TomlTable& config) {
  ProfileBook book;
  const TomlTable profiles = config.table("profile");
  for (const std::string& name : profiles.keys()) {
    const TomlTable table = profiles.table(name);
    DefinedProfile profile{name, table.get("description", parse_text).value_or("")};
    if (auto recipe = read_recipe(table, "")) profile.recipes.push_back(*recipe);
    const TomlTable models = table.table("gpu");
    for (const std::string& model : models.keys()) {
      if (auto recipe = read_recipe(models.table(model), model)) profile.recipes.push_back(*recipe);
    }
    if (!is_usable_name(name) || book.find(name) != nullptr) {
      profiles.fail(name, fmt::format("{} is taken or is no name; use letters, digits and dashes",
                                      quote(name)));
    } else if (profile.recipes.empty()) {
      profiles.fail(name,
                    fmt::format("{} sets nothing; give it native, cap or clock", quote(name)));
    }
    book.defined_.push_back(std::move(profile));
  }
  return book;
}

const DefinedProfile* ProfileBook::find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      defined_, [&](const DefinedProfile& each) { return fold(each.name) == fold(name); });
  return found == defined_.end() ? nullptr : &*found;
}

Result<std::string> ProfileBook::canonical(std::string_view request) const {
  if (request.size() > limits::profile_request_bytes) {
    return bad_input("the profile is longer than the limit of {} bytes",
                     limits::profile_request_bytes);
  }
  const std::vector<std::string> parts = request_parts(request);
  if (parts.empty()) return bad_input("no profile is named; try max-q-training");
  for (const std::string& part : parts) {
    if (const DefinedProfile* profile = find(part)) {
      if (parts.size() == 1) return profile->name;
      return bad_input("{} cannot be combined with other profiles", quote(part));
    }
    if (native_ids_in(part)) continue;
    std::vector<std::string> names;
    names.reserve(profile_names.size() + defined_.size());
    for (const auto& each : profile_names) names.emplace_back(each.name);
    for (const DefinedProfile& each : defined_) names.push_back(each.name);
    return bad_input("unknown profile {}; {}", quote(part), suggest(part, names));
  }
  const NativeIds ids = TRY(native_ids_in(request));
  for (const auto& [name, profile] : profile_names) {
    if (native_ids_of(profile) == ids) return std::string(name);
  }
  return native_names(ids);
}

Result<NativeIds> native_ids_in(std::string_view request) {
  NativeIds ids;
  for (const std::string& part : request_parts(request)) {
    if (const auto built_in = parse_profile(part)) {
      ids.merge(native_ids_of(*built_in));
    } else {
      ids.insert(TRY(parse_native_id(part)));
    }
  }
  return ids;
}

}  // namespace joulepod
