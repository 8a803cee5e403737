#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/result.hpp"

// TLS certificates, by the openssl command. Keys and certificates are in PEM.
namespace joulepod {

struct CertificateAndKey {
  std::string certificate;
  std::string key;
};

/// For a server with these names or addresses. It is no authority, so whoever trusts it trusts it
/// for those alone.
Result<CertificateAndKey> make_self_signed(const std::vector<std::string>& hosts, int days);

/// Why a client that trusts `ca_file` alone, or else the system's authorities, would refuse the
/// certificate. Empty if it would not. Without a host, the certificate's names are not checked.
Result<std::optional<std::string>> certificate_fault(const std::string& certificate_file,
                                                     const std::optional<std::string>& ca_file,
                                                     const std::optional<std::string>& host);

/// SHA-256, as browsers show it.
Result<std::string> certificate_fingerprint(const std::string& certificate_file);

/// The certificates alone, since a file may also hold a key.
std::string certificates_in(std::string_view pem);

}  // namespace joulepod
