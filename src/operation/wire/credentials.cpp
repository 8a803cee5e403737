#include "operation/wire/credentials.hpp"

#include "base/core/limits.hpp"
#include "base/core/utf8.hpp"
#include "base/formats/json.hpp"
#include "base/formats/values.hpp"
#include "base/os/process.hpp"
#include "base/os/users.hpp"

namespace joulepod {

std::string text_in_answer(const HttpAnswer& answer, const char* key) {
  const JsonInput body = parse_json({"", answer.body}).value_or(JsonInput{});
  return printable(cut_text(json_text(member(body, key)), 2000));
}

Result<uid_t> server_uid(const ServerConfig& config) {
  if (const auto number = integer_in(0, INT32_MAX)(config.user)) return *number;
  if (const auto user = user_named(config.user)) return user->uid;
  return bad_input(
      "there is no user {}; set [server] user to the name or uid that the server runs as",
      quote(config.user));
}

Result<std::string> token_in(const std::string& path) {
  return printable(trim(TRY(read_utf8_file(path, limits::settings_file_bytes)).text));
}

Result<std::optional<std::string>> configured_token(const ServerConfig& config) {
  if (config.token) return config.token;
  if (const auto token = environment("JOULEPOD_TOKEN"); token && !token->empty())
    return printable(trim(*token));
  if (!config.token_file) return std::nullopt;
  return TRY(token_in(*config.token_file));
}

std::string refusal_in(const HttpAnswer& answer) {
  const std::string message = text_in_answer(answer, "error");
  return message.empty() ? fmt::format("the server answered {}", answer.status) : message;
}

}  // namespace joulepod
