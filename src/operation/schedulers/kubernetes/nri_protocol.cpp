#include "operation/schedulers/kubernetes/nri_protocol.hpp"

#include <boost/endian/conversion.hpp>

#include "base/core/limits.hpp"
#include "operation/schedulers/kubernetes/protobuf.hpp"

namespace joulepod {
namespace {

/// A frame's header is its connection and its length.
constexpr std::size_t frame_header_bytes = 8;
constexpr std::uint32_t plugins_connection = 1;
constexpr std::uint32_t runtimes_connection = 2;

/// A ttrpc message's header is its length, its stream, its type and flags.
constexpr std::size_t ttrpc_header_bytes = 10;
constexpr char ttrpc_request = 1;
constexpr char ttrpc_response = 2;

namespace nri_field {
constexpr std::uint32_t service = 1;
constexpr std::uint32_t method = 2;
constexpr std::uint32_t request_payload = 3;
constexpr std::uint32_t response_status = 1;
constexpr std::uint32_t response_payload = 2;
constexpr std::uint32_t plugin_name = 1;
constexpr std::uint32_t plugin_index = 2;
constexpr std::uint32_t events = 2;
constexpr std::uint32_t request_has_more = 3;
constexpr std::uint32_t response_takes_more = 2;
constexpr std::uint32_t pod = 1;
constexpr std::uint32_t container = 2;
constexpr std::uint32_t pod_name = 2;
constexpr std::uint32_t pod_namespace = 4;
constexpr std::uint32_t container_name = 3;
}  // namespace nri_field

/// Event N is bit N - 1.
constexpr std::uint64_t create_container_event = 1U << 3U;
constexpr std::uint64_t stop_container_event = 1U << 9U;

std::uint32_t big_endian_at(std::string_view bytes, std::size_t offset) {
  return boost::endian::load_big_u32(reinterpret_cast<const unsigned char*>(&bytes[offset]));
}

std::string as_big_endian(std::size_t number) {
  std::array<unsigned char, 4> bytes{};
  boost::endian::store_big_u32(bytes.data(), static_cast<std::uint32_t>(number));
  return {bytes.begin(), bytes.end()};
}

std::string framed(std::uint32_t connection, std::uint32_t stream, char type,
                   const std::string& message) {
  const std::string ttrpc =
      as_big_endian(message.size()) + as_big_endian(stream) + type + '\0' + message;
  return as_big_endian(connection) + as_big_endian(ttrpc.size()) + ttrpc;
}

/// Takes the first piece off `buffer`, with its header. Empty until all of it has come.
Result<std::optional<std::string>> take_piece(std::string& buffer, std::size_t header_bytes,
                                              std::size_t length_offset) {
  if (buffer.size() < header_bytes) return std::nullopt;
  const std::size_t size = header_bytes + big_endian_at(buffer, length_offset);
  if (size > limits::kubernetes_message_bytes)
    return failure("a message of the runtime's is past the limit on size");
  if (buffer.size() < size) return std::nullopt;
  std::string piece = buffer.substr(0, size);
  // A copy, so that the room for one large message is given back.
  buffer = buffer.substr(size);
  return piece;
}

Result<ContainerName> container_in(const ProtobufMessage& request) {
  const ProtobufMessage pod = TRY(ProtobufMessage::parse(request.bytes(nri_field::pod)));
  const ProtobufMessage container =
      TRY(ProtobufMessage::parse(request.bytes(nri_field::container)));
  return ContainerName{.pod = {.name_space = std::string(pod.bytes(nri_field::pod_namespace)),
                               .name = std::string(pod.bytes(nri_field::pod_name))},
                       .name = std::string(container.bytes(nri_field::container_name))};
}

}  // namespace

std::string NriProtocol::registration() {
  const std::string plugin = protobuf_field(nri_field::plugin_name, "joulepod") +
                             protobuf_field(nri_field::plugin_index, "90");
  return framed(runtimes_connection, 1, ttrpc_request,
                protobuf_field(nri_field::service, "nri.pkg.api.v1alpha1.Runtime") +
                    protobuf_field(nri_field::method, "RegisterPlugin") +
                    protobuf_field(nri_field::request_payload, plugin));
}

Result<std::string> NriProtocol::answer(std::string_view request) {
  const ProtobufMessage call = TRY(ProtobufMessage::parse(request));
  const ProtobufMessage payload =
      TRY(ProtobufMessage::parse(call.bytes(nri_field::request_payload)));
  const std::string_view method = call.bytes(nri_field::method);
  if (method == "Configure")
    return protobuf_number(nri_field::events, create_container_event | stop_container_event);
  if (method == "Synchronize") {
    const std::uint64_t has_more = payload.number(nri_field::request_has_more);
    if (has_more == 0) handlers_.registered();
    return protobuf_number(nri_field::response_takes_more, has_more);
  }
  if (method == "CreateContainer") handlers_.creating(TRY(container_in(payload)));
  if (method == "StopContainer") handlers_.stopped(TRY(container_in(payload)));
  return "";
}

Result<std::string> NriProtocol::answer_requests() {
  std::string answers;
  while (const auto message = TRY(take_piece(requests_, ttrpc_header_bytes, 0))) {
    const std::string payload = TRY(answer(std::string_view(*message).substr(ttrpc_header_bytes)));
    // An empty status means success.
    answers += framed(plugins_connection, big_endian_at(*message, 4), ttrpc_response,
                      protobuf_field(nri_field::response_status, "") +
                          protobuf_field(nri_field::response_payload, payload));
  }
  return answers;
}

Result<std::string> NriProtocol::receive(std::string_view bytes) {
  frames_ += bytes;
  while (const auto frame = TRY(take_piece(frames_, frame_header_bytes, 4))) {
    // The other connection has only the answer to the registration, and a runtime that refuses
    // that hangs up.
    if (big_endian_at(*frame, 0) == plugins_connection)
      requests_ += std::string_view(*frame).substr(frame_header_bytes);
  }
  return answer_requests();
}

}  // namespace joulepod
