#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// How models and users spell the number of samples in a second of sound.
namespace onnxplan {

inline constexpr int64_t kHighestSampleRate = 10'000'000;

// "16000", "16000.0", "16k" or "22.05 kHz". Nothing unless it is a whole number, from 1 to the highest.
std::optional<int64_t> parse_sample_rate(std::string_view words);

// Whether the name is `prefix` and then sr, sample_rate or sampling_rate. Only letters count, in either case.
bool names_sample_rate(std::string_view name, std::string_view prefix = "");

}  // namespace onnxplan
