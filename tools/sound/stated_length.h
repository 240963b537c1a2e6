#pragma once

#include <optional>
#include <string_view>

// libsndfile trusts the length that a file states only as far as the file goes, so half a download would pass
// for a shorter recording.
namespace onnxplan::tools {

// Fails if a WAV, AIFF or Ogg file ends before its sound does.
void check_not_cut_short(std::string_view file);

// Where a WAV file has 0 for the length of its sound, and yet has some: its recorder was stopped, or wrote to
// a pipe. libsndfile would find it empty.
std::optional<size_t> unfinished_length_at(std::string_view file);

}  // namespace onnxplan::tools
