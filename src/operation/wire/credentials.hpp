#pragma once

#include "base/os/http_client.hpp"
#include "operation/wire/server_config.hpp"

// What the agent and the command line both need to call the server.
namespace joulepod {

/// The user whom a MUNGE credential for the server is restricted to.
Result<uid_t> server_uid(const ServerConfig& config);
Result<std::string> token_in(const std::string& path);
/// $JOULEPOD_TOKEN, or the token file's. Empty if there is neither.
Result<std::optional<std::string>> configured_token(const ServerConfig& config);
/// A string of the JSON in an answer, fit to print. Empty if there is none.
std::string text_in_answer(const HttpAnswer& answer, const char* key);
/// The message in an answer that is not a success.
std::string refusal_in(const HttpAnswer& answer);

}  // namespace joulepod
