#include "tools/sound/stated_length.h"

#include <cstdint>

#include "runtime/base/error.h"

namespace onnxplan::tools {
namespace {

// A program that writes to a pipe cannot go back to the length, and leaves 0, or this or more.
constexpr uint64_t kUnknownLength = 0x7F000000;
constexpr size_t kChunkHeaderBytes = 8;

struct SoundChunk {
  size_t first = 0;  // After its header.
  uint64_t length = 0;
};

uint64_t number_in(std::string_view bytes, bool is_big_endian) {
  uint64_t number = 0;
  for (size_t at = 0; at < bytes.size(); ++at)
    number = number << 8 | static_cast<uint8_t>(bytes[is_big_endian ? at : bytes.size() - 1 - at]);
  return number;
}

// Nothing for another format, or for chunks that are not laid out by the rules: libsndfile judges those.
std::optional<SoundChunk> sound_chunk(std::string_view file) {
  const bool is_aiff = file.starts_with("FORM");
  if (!is_aiff && !file.starts_with("RIF") && !file.starts_with("RF64")) return std::nullopt;
  for (size_t at = 12; at + kChunkHeaderBytes <= file.size();) {
    const uint64_t length = number_in(file.substr(at + 4, 4), is_aiff || file.starts_with("RIFX"));
    if (file.substr(at, 4) == (is_aiff ? "SSND" : "data")) return SoundChunk{at + kChunkHeaderBytes, length};
    at += kChunkHeaderBytes + length + length % 2;
  }
  return std::nullopt;
}

// A page is a header, a table of lengths, and that many bytes. A flag marks a stream's last.
void check_ogg(std::string_view file) {
  constexpr size_t kHeaderBytes = 27;
  constexpr char kEndsStream = 4;
  bool has_ended = false;
  while (file.starts_with("OggS") && file.size() >= kHeaderBytes) {
    if (has_ended) unsupported("it holds several recordings; save them as one");
    const size_t entries = static_cast<uint8_t>(file[kHeaderBytes - 1]);
    size_t length = kHeaderBytes + entries;
    for (const char entry : file.substr(kHeaderBytes, entries)) length += static_cast<uint8_t>(entry);
    require(length <= file.size(), "it is cut short");
    has_ended = (file[5] & kEndsStream) != 0;
    file.remove_prefix(length);
  }
  require(has_ended, "it is damaged or cut short");
}

}  // namespace

void check_not_cut_short(std::string_view file) {
  if (file.starts_with("OggS")) return check_ogg(file);
  const std::optional<SoundChunk> chunk = sound_chunk(file);
  if (!chunk) return;
  // RF64 has 64-bit lengths in a chunk at its start.
  const bool is_long = file.starts_with("RF64") && file.size() >= 36;
  const uint64_t length = is_long ? number_in(file.substr(28, 8), false) : chunk->length;
  const size_t left = file.size() - chunk->first;
  require(length <= left || (length >= kUnknownLength && !is_long),
          "it is cut short: the sound needs {} bytes, and {} are left", length, left);
}

std::optional<size_t> unfinished_length_at(std::string_view file) {
  const std::optional<SoundChunk> chunk = file.starts_with("RIF") ? sound_chunk(file) : std::nullopt;
  if (!chunk || chunk->length != 0 || file.substr(chunk->first).starts_with("LIST")) return std::nullopt;
  return chunk->first - 4;
}

}  // namespace onnxplan::tools
