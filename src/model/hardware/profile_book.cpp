#include "model/hardware/profile_book.hpp"

#include <mutex>

#include "base/core/limits.hpp"
#include "base/formats/values.hpp"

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

std::optional<Recipe> spelled_recipe(std::string_view text) {
  const std::size_t at = std::min(text.find('@'), text.size());
  const std::string setting = lower(trim(text.substr(0, at)));
  Recipe recipe{join(words_of(text.substr(at)), "-")};
  if (const auto cap = parse_gpu_power(text.substr(0, at)); cap && setting.ends_with('w')) {
    recipe.cap = *cap;
  } else if (const auto clock = parse_gpu_clock(text.substr(0, at));
             clock && setting.ends_with("hz")) {
    recipe.clock = *clock;
  } else {
    return std::nullopt;
  }
  return recipe;
}

std::optional<DefinedProfile> spelled_profile(std::string_view request) {
  DefinedProfile profile;
  if (const std::size_t colon = request.find(':'); colon != std::string_view::npos) {
    profile.name = request.substr(0, colon);
    if (!is_profile_name(profile.name)) return std::nullopt;
    request.remove_prefix(colon + 1);
  }
  for (const std::string_view part : split(request, '/')) {
    const auto recipe = spelled_recipe(part);
    if (!recipe) return std::nullopt;
    profile.recipes.push_back(*recipe);
  }
  return profile;
}

bool names_auto_profile(std::string_view name) { return fold(name) == fold(auto_profile_name); }

const DefinedProfile* profile_called(std::span<const DefinedProfile> profiles,
                                     std::string_view name) {
  const auto found = std::ranges::find_if(
      profiles, [&](const DefinedProfile& each) { return fold(each.name) == fold(name); });
  return found == profiles.end() ? nullptr : &*found;
}

}  // namespace

bool is_profile_name(const std::string& name) {
  return !name.empty() && name.size() <= 64 && !native_ids_in(name) && !names_auto_profile(name) &&
         std::ranges::all_of(name, [](char c) {
           return is_letter(c) || is_digit(c) || c == '-' || c == '_' || c == '.';
         });
}

std::string spelled_out(const DefinedProfile& profile) {
  std::vector<std::string> parts;
  for (const Recipe& recipe : profile.recipes) {
    std::string part = recipe.cap ? fmt::format("{:.0f}W", *recipe.cap / units::W)
                                  : fmt::format("{:.0f}MHz", recipe.clock.value() / units::MHz);
    if (!recipe.model.empty()) part += '@' + join(words_of(recipe.model), "-");
    parts.push_back(std::move(part));
  }
  return (profile.name.empty() ? "" : profile.name + ':') + join(parts, "/");
}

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
    if (!is_profile_name(name) || book.find(name) != nullptr) {
      profiles.fail(name, fmt::format("{} is taken or is no name; use letters, digits and dashes",
                                      quote(name)));
    } else if (profile.recipes.empty()) {
      profiles.fail(name,
                    fmt::format("{} sets nothing; give it native, cap or clock", quote(name)));
    }
    book.configured_.push_back(std::move(profile));
  }
  return book;
}

struct ProfileBook::Saved {
  std::function<std::vector<DefinedProfile>()> read;
  std::once_flag once;
  std::vector<DefinedProfile> profiles;
};

void ProfileBook::look_for_saved(std::function<std::vector<DefinedProfile>()> read_saved) {
  saved_ = std::make_shared<Saved>();
  saved_->read = std::move(read_saved);
}

std::span<const DefinedProfile> ProfileBook::saved() const {
  if (!saved_) return {};
  std::call_once(saved_->once, [this] {
    const auto can_be_spelled = [](const Recipe& recipe) {
      return recipe.cap.has_value() != recipe.clock.has_value();
    };
    for (DefinedProfile& profile : saved_->read()) {
      const bool taken = profile_called(configured_, profile.name) != nullptr ||
                         profile_called(saved_->profiles, profile.name) != nullptr;
      profile.saved = true;
      if (!taken && std::ranges::all_of(profile.recipes, can_be_spelled))
        saved_->profiles.push_back(std::move(profile));
    }
  });
  return saved_->profiles;
}

std::vector<DefinedProfile> ProfileBook::defined() const {
  std::vector<DefinedProfile> all = configured_;
  std::ranges::copy(saved(), std::back_inserter(all));
  return all;
}

const DefinedProfile* ProfileBook::find(std::string_view name) const {
  if (const DefinedProfile* configured = profile_called(configured_, name)) return configured;
  // What most jobs ask for is no saved profile's name, so their hooks read no folder.
  if (native_ids_in(name) || names_auto_profile(name) || spelled_profile(name)) return nullptr;
  return profile_called(saved(), name);
}

std::optional<DefinedProfile> ProfileBook::definition_of(std::string_view request) const {
  const DefinedProfile* named = find(request);
  return named != nullptr ? *named : spelled_profile(request);
}

Result<ProfileName> ProfileBook::canonical(std::string_view request) const {
  if (request.size() > limits::profile_request_bytes) {
    return bad_input("the profile is longer than the limit of {} bytes",
                     limits::profile_request_bytes);
  }
  const std::vector<std::string> parts = request_parts(request);
  if (parts.empty()) return bad_input("no profile is named; try max-q-training");
  for (const std::string& part : parts) {
    if (names_auto_profile(part)) {
      if (parts.size() == 1) return ProfileName::from_text(std::string(auto_profile_name));
      return bad_input("{} cannot be combined with other profiles", quote(part));
    }
    if (const auto profile = definition_of(part)) {
      const bool in_config = find(part) != nullptr && !profile->saved;
      if (parts.size() == 1)
        return ProfileName::from_text(in_config ? profile->name : spelled_out(*profile));
      return bad_input("{} cannot be combined with other profiles", quote(part));
    }
    if (native_ids_in(part)) continue;
    std::vector<std::string> names;
    const std::vector<DefinedProfile> own = defined();
    names.reserve(profile_names.size() + own.size() + 1);
    names.emplace_back(auto_profile_name);
    for (const auto& each : profile_names) names.emplace_back(each.name);
    for (const DefinedProfile& each : own) names.push_back(each.name);
    return bad_input("unknown profile {}; {}", quote(part), suggest(part, names));
  }
  const NativeIds ids = native_ids_in(request).value();
  for (const auto& [name, profile] : profile_names) {
    if (native_ids_of(profile) == ids) return ProfileName(profile);
  }
  return ProfileName::from_text(native_names(ids));
}

std::optional<NativeIds> native_ids_in(std::string_view request) {
  NativeIds ids;
  for (const std::string& part : request_parts(request)) {
    if (const auto built_in = value_named(profile_names, part)) {
      ids.merge(native_ids_of(*built_in));
    } else if (const auto id = native_id_named(part)) {
      ids.insert(*id);
    } else {
      return std::nullopt;
    }
  }
  return ids;
}

}  // namespace joulepod
