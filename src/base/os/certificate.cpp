#include "base/os/certificate.hpp"

#include <arpa/inet.h>

#include "base/core/text.hpp"
#include "base/os/process.hpp"

namespace joulepod {
namespace {

constexpr std::string_view certificate_start = "-----BEGIN CERTIFICATE-----";
constexpr std::string_view certificate_end = "-----END CERTIFICATE-----";

Result<Captured> run_openssl(std::vector<std::string> words) {
  const auto program = find_program("openssl");
  if (!program) return failure("there is no openssl command; install the package openssl");
  words.insert(words.begin(), *program);
  return capture({.words = std::move(words)});
}

Result<std::string> output_of_openssl(std::vector<std::string> words) {
  const Captured done = TRY(run_openssl(std::move(words)));
  if (done.status != 0) return failure("openssl failed: {}", printable(trim(done.err)));
  return done.out;
}

bool is_numeric_host(const std::string& host) {
  in6_addr ignored{};
  return ::inet_pton(AF_INET, host.c_str(), &ignored) == 1 ||
         ::inet_pton(AF_INET6, host.c_str(), &ignored) == 1;
}

}  // namespace

Result<CertificateAndKey> make_self_signed(const std::vector<std::string>& hosts, int days) {
  std::vector<std::string> names;
  names.reserve(hosts.size());
  for (const std::string& host : hosts)
    names.push_back((is_numeric_host(host) ? "IP:" : "DNS:") + host);
  // The system's own openssl.cnf would make it an authority.
  const std::string both = TRY(output_of_openssl({"req",
                                                  "-x509",
                                                  "-config",
                                                  "/dev/null",
                                                  "-newkey",
                                                  "ec",
                                                  "-pkeyopt",
                                                  "ec_paramgen_curve:P-256",
                                                  "-nodes",
                                                  "-keyout",
                                                  "-",
                                                  "-subj",
                                                  "/CN=joulepod server",
                                                  "-days",
                                                  std::to_string(days),
                                                  "-addext",
                                                  "basicConstraints=critical,CA:FALSE",
                                                  "-addext",
                                                  "extendedKeyUsage=serverAuth",
                                                  "-addext",
                                                  "subjectAltName=" + join(names, ",")}));
  CertificateAndKey made{certificates_in(both), both.substr(0, both.find(certificate_start))};
  if (made.certificate.empty() || !contains(made.key, "PRIVATE KEY"))
    return failure("openssl printed no key and certificate; this needs OpenSSL 3");
  return made;
}

Result<std::optional<std::string>> certificate_fault(const std::string& certificate_file,
                                                     const std::optional<std::string>& ca_file,
                                                     const std::optional<std::string>& host) {
  std::vector<std::string> words{"verify", "-purpose", "sslserver", "-untrusted", certificate_file};
  // As in libcurl, a trusted certificate need not be the root of its chain.
  if (ca_file)
    words.insert(words.end(), {"-CAfile", *ca_file, "-no-CApath", "-no-CAstore", "-partial_chain"});
  if (host)
    words.insert(words.end(), {is_numeric_host(*host) ? "-verify_ip" : "-verify_hostname", *host});
  words.push_back(certificate_file);
  const Captured done = TRY(run_openssl(std::move(words)));
  if (done.status == 0) return std::nullopt;
  // "error 10 at 0 depth lookup: certificate has expired"
  constexpr std::string_view before = "depth lookup: ";
  for (const std::string_view line : split(done.err, '\n')) {
    if (contains(line, before)) return printable(line.substr(line.find(before) + before.size()));
  }
  return printable(done.err.substr(0, done.err.find('\n')));
}

Result<std::string> certificate_fingerprint(const std::string& certificate_file) {
  const std::string line = TRY(
      output_of_openssl({"x509", "-noout", "-fingerprint", "-sha256", "-in", certificate_file}));
  return std::string(trim(line.substr(line.find('=') + 1)));
}

std::string certificates_in(std::string_view pem) {
  std::string kept;
  bool is_inside = false;
  for (const std::string_view line : split(pem, '\n')) {
    const std::string_view content = trim(line);
    if (content.starts_with("-----BEGIN")) is_inside = content == certificate_start;
    if (is_inside) kept += std::string(content) + '\n';
    if (content == certificate_end) is_inside = false;
  }
  return kept;
}

}  // namespace joulepod
