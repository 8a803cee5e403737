#include "support/scripted_server.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

namespace joulepod::test {
namespace {

std::string url_unescaped(std::string text) {
  for (std::size_t at = text.find('%'); at != std::string::npos; at = text.find('%', at + 1)) {
    text.replace(at, 3, 1, static_cast<char>(std::stoi(text.substr(at + 1, 2), nullptr, 16)));
  }
  return text;
}

}  // namespace

std::string ScriptedServer::Request::parameter(const std::string& name) const {
  const std::size_t at = std::min(target.find('?' + name + '='), target.find('&' + name + '='));
  if (at == std::string::npos) return "";
  const std::size_t begin = at + name.size() + 2;
  return target.substr(begin, target.find('&', begin) - begin);
}

ScriptedServer::ScriptedServer(Script script)
    : script_(std::move(script)), listener_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* general = reinterpret_cast<sockaddr*>(&address);
  if (::bind(listener_, general, size) != 0 || ::listen(listener_, 128) != 0 ||
      ::getsockname(listener_, general, &size) != 0) {
    throw std::runtime_error("no loopback port");
  }
  port_ = ntohs(address.sin_port);
  thread_ = std::thread([this] {
    for (int connection = 0;
         (connection = ::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;
         ::close(connection)) {
      answer(connection);
    }
  });
}

ScriptedServer::~ScriptedServer() {
  ::shutdown(listener_, SHUT_RDWR);
  thread_.join();
  ::close(listener_);
}

void ScriptedServer::play(Script script) {
  const std::lock_guard lock(mutex_);
  script_ = std::move(script);
}

std::vector<ScriptedServer::Request> ScriptedServer::requests() const {
  const std::lock_guard lock(mutex_);
  return requests_;
}

void ScriptedServer::answer(int connection) {
  std::string head;
  std::array<char, 4096> block{};
  while (head.find("\r\n\r\n") == std::string::npos) {
    const ssize_t count = ::read(connection, block.data(), block.size());
    if (count <= 0) return;
    head.append(block.data(), count);
  }
  const std::size_t begin = head.find(' ') + 1;
  const std::lock_guard lock(mutex_);
  requests_.push_back({url_unescaped(head.substr(begin, head.find(' ', begin) - begin)),
                       head.substr(head.find('\n') + 1)});
  const Answer reply = script_(requests_.back());
  const std::string text =
      fmt::format("HTTP/1.1 {} X\r\nConnection: close\r\nContent-Length: {}\r\n{}\r\n{}",
                  reply.status, reply.body.size(), reply.headers, reply.body);
  ::send(connection, text.data(), text.size(), MSG_NOSIGNAL);
}

}  // namespace joulepod::test
