#include "tools/arguments/limit_flag.h"

#include <algorithm>
#include <ranges>

#include "runtime/base/checked_math.h"
#include "tools/arguments/values.h"
#include "tools/files/words.h"
#include "tools/pictures/picture.h"

namespace onnxplan::tools {
namespace {

struct NamedLimit {
  std::string_view name;
  void (*set)(Limits& limits, int64_t value);
  int64_t most = INT64_MAX;
};

template <auto kField>
void set_field(Limits& limits, int64_t value) {
  limits.*kField = value;
}

constexpr NamedLimit kLimits[] = {
    {"rank", set_field<&Limits::rank>, kMaxRank},
    {"nodes", set_field<&Limits::nodes>},
    {"subgraph-depth", set_field<&Limits::subgraph_depth>, kMaxSubgraphDepth},
    {"tensor-bytes", set_field<&Limits::tensor_bytes>},
    {"arena-bytes", set_field<&Limits::arena_bytes>},
    {"folded-bytes", set_field<&Limits::folded_bytes>},
    {"loop-trips", set_field<&Limits::loop_trips>},
    {"picture-pixels", [](Limits&, int64_t value) { set_pixel_limit(value); }, INT32_MAX},
};

// A whole number, in which K, M and G stand for powers of 1024.
int64_t parse_amount(std::string_view word) {
  const size_t unit = word.empty() ? std::string_view::npos : std::string_view("kmg").find(word.back());
  if (unit == std::string_view::npos) return parse_number(word, 1);
  word.remove_suffix(1);
  return checked_multiply(parse_number(word, 1), int64_t{1024} << (10 * unit));
}

void set_limit(Limits& limits, const std::string& word) {
  const std::string spelling = lower_case(word);
  const std::vector<std::string_view> parts = split(spelling, "=");
  const NamedLimit* limit = std::ranges::find(kLimits, parts[0], &NamedLimit::name);
  require(parts.size() == 2 && limit != std::end(kLimits), "got '{}', expected NAME=N for one of: {}", word,
          joined(std::views::transform(kLimits, &NamedLimit::name)));
  const int64_t value = parse_amount(parts[1]);
  require(value <= limit->most, "{} may be {} at most", limit->name, limit->most);
  limit->set(limits, value);
}

}  // namespace

void add_limit_flag(CommandLine& line, Limits& limits) {
  line.add_repeated("--limit", "NAME=N", "Change a limit, such as nodes=100000 or arena-bytes=512M",
                    [&](const std::string& word) { set_limit(limits, word); });
}

}  // namespace onnxplan::tools
