#include "base/os/secrets.hpp"

#include <munge.h>
#include <sodium.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <vector>

namespace joulepod {
namespace {

using Digest = std::array<unsigned char, crypto_hash_sha256_BYTES>;
using MungeContext = std::unique_ptr<munge_ctx, decltype(&munge_ctx_destroy)>;

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

template <class Bytes>
std::string in_hex(const Bytes& bytes) {
  std::string text(2 * bytes.size() + 1, '\0');
  sodium_bin2hex(text.data(), text.size(), bytes.data(), bytes.size());
  text.pop_back();
  return text;
}

/// With no context, a credential would be made that anyone can decode.
Result<MungeContext> munge_context(const std::optional<std::string>& socket) {
  MungeContext context(munge_ctx_create(), munge_ctx_destroy);
  if (!context ||
      (socket && munge_ctx_set(context.get(), MUNGE_OPT_SOCKET, socket->c_str()) != EMUNGE_SUCCESS))
    return failure("MUNGE: out of memory");
  return context;
}

std::string_view munge_remedy(munge_err_t code) {
  switch (code) {
    case EMUNGE_SOCKET:
      return "; see that munged runs";
    case EMUNGE_CRED_EXPIRED:
    case EMUNGE_CRED_REWOUND:
      return "; see that this host's clock and the server's agree";
    case EMUNGE_CRED_INVALID:
      return "; see that this host and the server have the same munge.key";
    case EMUNGE_CRED_UNAUTHORIZED:
      return "; set user in the config's [server] to that uid, which the server runs as";
    default:
      return "";
  }
}

Failure munge_failure(const MungeContext& context, munge_err_t code) {
  const char* detail = munge_ctx_strerror(context.get());
  return failure("MUNGE: {}{}", detail != nullptr ? detail : munge_strerror(code),
                 munge_remedy(code));
}

}  // namespace

std::string random_secret(std::size_t bytes) {
  if (sodium_init() < 0) std::abort();
  std::vector<unsigned char> secret(bytes);
  randombytes_buf(secret.data(), secret.size());
  return in_hex(secret);
}

std::string digest(std::string_view text) {
  Digest hash{};
  crypto_hash_sha256(hash.data(), bytes_of(text), text.size());
  return in_hex(hash);
}

std::string sign(std::string_view key, std::string_view text) {
  crypto_auth_hmacsha256_state state;
  Digest mac{};
  crypto_auth_hmacsha256_init(&state, bytes_of(key), key.size());
  crypto_auth_hmacsha256_update(&state, bytes_of(text), text.size());
  crypto_auth_hmacsha256_final(&state, mac.data());
  return in_hex(mac);
}

bool same_secret(std::string_view a, std::string_view b) {
  return !a.empty() && a.size() == b.size() && sodium_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string xor_hex(const std::string& a, const std::string& b) {
  Digest sum{};
  for (const std::string* text : {&a, &b}) {
    Digest bytes{};
    if (text->size() != 2 * bytes.size() ||
        sodium_hex2bin(bytes.data(), bytes.size(), text->data(), text->size(), nullptr, nullptr,
                       nullptr) != 0)
      return "";
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] ^= bytes[i];
  }
  return in_hex(sum);
}

Result<std::string> munge_credential(const std::string& payload, uid_t reader,
                                     const std::optional<std::string>& socket) {
  const MungeContext context = TRY(munge_context(socket));
  munge_ctx_set(context.get(), MUNGE_OPT_UID_RESTRICTION, reader);
  char* text = nullptr;
  const munge_err_t code =
      munge_encode(&text, context.get(), payload.data(), static_cast<int>(payload.size()));
  const std::unique_ptr<char, decltype(&std::free)> owned(text, std::free);
  if (code != EMUNGE_SUCCESS) return munge_failure(context, code);
  return text;
}

Result<MungeMessage> read_munge_credential(const std::string& credential,
                                           const std::optional<std::string>& socket) {
  const MungeContext context = TRY(munge_context(socket));
  void* payload = nullptr;
  int size = 0;
  uid_t uid = 0;
  const munge_err_t code =
      munge_decode(credential.c_str(), context.get(), &payload, &size, &uid, nullptr);
  const std::unique_ptr<void, decltype(&std::free)> owned(payload, std::free);
  if (code != EMUNGE_SUCCESS) return munge_failure(context, code);
  uid_t reader = 0;
  int cipher = MUNGE_CIPHER_NONE;
  munge_ctx_get(context.get(), MUNGE_OPT_UID_RESTRICTION, &reader);
  munge_ctx_get(context.get(), MUNGE_OPT_CIPHER_TYPE, &cipher);
  if (reader != ::geteuid())
    return failure("MUNGE: the credential is not for the server's user alone");
  if (cipher == MUNGE_CIPHER_NONE) return failure("MUNGE: the credential is not encrypted");
  return MungeMessage{uid, size > 0 ? std::string(static_cast<char*>(payload), size) : ""};
}

}  // namespace joulepod
