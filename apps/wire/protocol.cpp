// Frames and their records. The codec is slow to compile, so every message is instantiated here alone.
#include "apps/wire/protocol.h"

#include <endian.h>

#include <cstring>

#include "trestle/detail/codec.h"
#include "trestle/detail/concat.h"

namespace trestle::wire {
namespace {

constexpr std::size_t length_bytes = sizeof(std::uint32_t);

// As much of an `Opening` as every version can read.
struct Greeting {
  std::uint32_t version = 0;
};

}  // namespace

template <class Message>
std::string to_frame(const Message& message) {
  std::string frame(length_bytes, '\0');
  codec::encode(message, frame);
  if constexpr (std::is_same_v<Message, Reply>) {
    if (frame.size() > max_reply_bytes) {
      return to_frame<Reply>(
          Error{.detail = concat("the answer is over ", max_reply_bytes >> 20, " MiB: ask for less")});
    }
  }
  const std::uint32_t length = htole32(static_cast<std::uint32_t>(frame.size() - length_bytes));
  std::memcpy(frame.data(), &length, length_bytes);
  return frame;
}

template <class Message>
Result<Message> from_frame(std::string_view payload) {
  std::size_t max_list_bytes = SIZE_MAX;
  if constexpr (std::is_same_v<Message, Opening>) {
    // Any user may send one. The lists of a real request take at most about 30 times its size.
    constexpr std::size_t mebibyte = 1 << 20;
    max_list_bytes = std::min(40 * payload.size() + mebibyte, 256 * mebibyte);
    if (const auto greeting = codec::decode<Greeting>(payload); greeting && greeting->version != protocol_version) {
      return fail(concat("this program speaks protocol version ", greeting->version, ", and the controller version ",
                         protocol_version));
    }
  }
  std::optional<Message> message = codec::decode<Message>(payload, max_list_bytes);
  if (!message) return fail("a message is malformed, or its lists are too long");
  return std::move(*message);
}

template std::string to_frame(const Opening&);
template std::string to_frame(const Reply&);
template std::string to_frame(const Notice&);
template std::string to_frame(const NodeMessage&);
template std::string to_frame(const ReportEnds&);
template Result<Opening> from_frame(std::string_view);
template Result<Reply> from_frame(std::string_view);
template Result<Notice> from_frame(std::string_view);
template Result<NodeMessage> from_frame(std::string_view);
template Result<ReportEnds> from_frame(std::string_view);

void FrameBuffer::append(std::string_view bytes) {
  bytes_.erase(0, std::exchange(taken_, 0));
  bytes_.append(bytes);
}

Result<std::optional<std::string_view>> FrameBuffer::take() {
  const std::string_view rest = std::string_view(bytes_).substr(taken_);
  if (rest.size() < length_bytes) return std::nullopt;
  std::uint32_t length = 0;
  std::memcpy(&length, rest.data(), length_bytes);
  length = le32toh(length);
  if (length > max_payload_bytes_) {
    return fail(concat("a message of ", length, " bytes is over the limit of ", max_payload_bytes_));
  }
  if (rest.size() - length_bytes < length) return std::nullopt;
  taken_ += length_bytes + length;
  return rest.substr(length_bytes, length);
}

}  // namespace trestle::wire
