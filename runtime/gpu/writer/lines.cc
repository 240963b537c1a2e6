#include "runtime/gpu/writer/lines.h"

#include <algorithm>
#include <bit>

#include "kernels/gpu/templates.h"

namespace onnxplan::gpu {
namespace {

constexpr std::string_view kShare = R"({
shares[MEMBER] = value;
for (int reach = LANES / 2; reach > 0; reach /= 2) {
  BARRIER;
  if (lane < reach) shares[MEMBER] = JOIN(shares[MEMBER], shares[MEMBER + reach * LANE_STEP]);
}
BARRIER;
value = shares[MEMBER - lane * LANE_STEP];
BARRIER; })";

int64_t power_of_two_below(int64_t number) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(number, 1))));
}

}  // namespace

Lines lines_of(const PreparedValue& value, size_t first, size_t last) {
  const Sizes sizes = sizes_of(value);
  return {product_of(sizes.slice(0, first)), product_of(sizes.slice(first, last)),
          product_of(sizes.slice(last, sizes.size()))};
}

Kernel& add_line_kernel(Launches& launches, std::string_view kind, std::string_view body,
                        const Lines& lines) {
  // Neighbouring items read neighbouring elements: of one line if it is contiguous, or else of several.
  const bool is_contiguous = lines.inner.is(1);
  const int64_t group_size = std::min<int64_t>(is_contiguous ? 128 : 256, launches.device.max_group);
  const int64_t lanes =
      power_of_two_below(std::min(lines.length.typical / 4, group_size / (is_contiguous ? 1 : 8)));
  const int64_t group_lines = group_size / lanes;

  Kernel& kernel = launches.add(kind, body);
  kernel.define("LENGTH", lines.length);
  kernel.define("INNER", lines.inner);
  kernel.define("LINES", lines.outer * lines.inner);
  kernel.define("LANES", lanes);
  kernel.define("LANE_STEP", is_contiguous ? 1 : group_lines);
  kernel.define("FIND_LINE", text("const int lane = MEMBER / LANE_STEP % LANES;\n"
                                  "const int wanted = GROUP * {} + {};\n"
                                  "const bool is_real = wanted < LINES;\n"
                                  "const int line = min(wanted, LINES - 1);",
                                  group_lines, is_contiguous ? "MEMBER / LANES" : "MEMBER % LANE_STEP"));
  kernel.define("AT(i)", "((line / INNER * LENGTH + i) * INNER + line % INNER)");
  kernel.define("ADD(a, b)", "((a) + (b))");
  kernel.define("SHARE(value, JOIN)", std::string(lanes > 1 ? kShare : ""));
  if (lanes > 1) kernel.add_local_array({"float", "shares", group_size});
  kernel.set_grid(divide_up(lines.outer * lines.inner, group_lines), group_size);
  return kernel;
}

Kernel& add_softmax(Launches& launches, const Lines& lines, bool logarithm) {
  Kernel& kernel = add_line_kernel(launches, "softmax", kernels::gpu::kSoftmax, lines);
  kernel.allow_in_place();
  kernel.define("SUMMARY(x, total)", logarithm ? "x - log(total)" : "exp(x) / total");
  return kernel;
}

}  // namespace onnxplan::gpu
