#include "operation/schedulers/kubernetes/protobuf.hpp"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace joulepod {

Result<ProtobufMessage> ProtobufMessage::parse(std::string_view bytes) {
  ProtobufMessage message;
  try {
    for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
      const std::uint32_t field = reader.tag();
      if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
        const protozero::data_view value = reader.get_view();
        message.strings_.emplace_back(field, std::string_view(value.data(), value.size()));
      } else if (reader.wire_type() == protozero::pbf_wire_type::varint) {
        message.numbers_.emplace_back(field, reader.get_uint64());
      } else {
        reader.skip();
      }
    }
  } catch (const protozero::exception& error) {
    return failure("a message is not valid protobuf: {}", error.what());
  }
  return message;
}

std::vector<std::string_view> ProtobufMessage::all(std::uint32_t field) const {
  std::vector<std::string_view> values;
  for (const auto& [tag, value] : strings_) {
    if (tag == field) values.push_back(value);
  }
  return values;
}

std::string_view ProtobufMessage::bytes(std::uint32_t field) const {
  const std::vector<std::string_view> values = all(field);
  return values.empty() ? std::string_view() : values.back();
}

std::uint64_t ProtobufMessage::number(std::uint32_t field) const {
  std::uint64_t last = 0;
  for (const auto& [tag, value] : numbers_) {
    if (tag == field) last = value;
  }
  return last;
}

std::string protobuf_field(std::uint32_t field, std::string_view bytes) {
  std::string written;
  protozero::pbf_writer(written).add_bytes(field, bytes.data(), bytes.size());
  return written;
}

std::string protobuf_number(std::uint32_t field, std::uint64_t number) {
  std::string written;
  protozero::pbf_writer(written).add_uint64(field, number);
  return written;
}

}  // namespace joulepod
