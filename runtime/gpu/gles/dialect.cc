#include "runtime/gpu/gles/dialect.h"

#include <algorithm>

#include "kernels/gpu/templates.h"
#include "runtime/gpu/gles/rewriting.h"

namespace onnxplan::gpu::gles {
namespace {

// The words that kernels/gpu/templates.h asks of a dialect, and the types and functions of OpenCL that it
// uses. The polynomial in erfc is formula 7.1.26 of Abramowitz and Stegun.
constexpr std::string_view kWords = R"(#version 310 es
precision highp float;
precision highp int;
#define GROUP int(gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x)
#define MEMBER int(gl_LocalInvocationID.x)
#define BARRIER memoryBarrierShared(); barrier()
#define UNROLL
#define UNROLL_TWICE
#define INT4 ivec4
#define FLOAT4 vec4
#define CAST(type, x) type(x)
#define TO_FLOAT4 vec4
#define float4 vec4
#define int4 ivec4
#define uint4 uvec4
#define FLT_MAX 3.402823466e38f
#define INFINITY uintBitsToFloat(0x7f800000u)
#define NAN uintBitsToFloat(0x7fc00000u)
#define as_int floatBitsToInt
#define as_float intBitsToFloat
#define fabs abs
#define fmin min
#define fmax max
#define rint roundEven
#define rsqrt inversesqrt
// By its bits, since NVIDIA's compiler takes packing and unpacking to cancel.
float to_half(float x) {
  if (isnan(x)) return x;
  if (abs(x) >= 65520.0f) return x > 0.0f ? INFINITY : -INFINITY;
  if (abs(x) < 1.0f / 16384.0f) return roundEven(x * 16777216.0f) / 16777216.0f;
  uint bits = floatBitsToUint(x);
  return uintBitsToFloat((bits + 0xfffu + ((bits >> 13) & 1u)) & 0xffffe000u);
}
float fmod(float a, float b) { return isinf(b) ? a : a - b * trunc(a / b); }
float expm1(float x) { return abs(x) < 0.03f ? x + x * x * (0.5f + x / 6.0f) : exp(x) - 1.0f; }
float log1p(float x) { return abs(x) < 0.01f ? x - x * x * (0.5f - x / 3.0f) : log(1.0f + x); }
float erfc(float x) {
  float t = 1.0f / (1.0f + 0.3275911f * abs(x));
  float tail = t * exp(-x * x) *
               (0.254829592f + t * (-0.284496736f + t * (1.421413741f + t * (-1.453152027f + t * 1.061405429f))));
  return x < 0.0f ? 2.0f - tail : tail;
}
float erf(float x) {
  float square = x * x;
  return abs(x) < 0.25f ? 1.128379167f * x * (1.0f - square * (1.0f / 3.0f - square * (0.1f - square / 42.0f)))
                        : 1.0f - erfc(x);
}
float tanh_anywhere(float x) { return abs(x) < 0.01f ? x - x * x * x / 3.0f : abs(x) > 10.0f ? sign(x) : tanh(x); }
float pow_anywhere(float a, float b) {
  if (b == 0.0f || a == 1.0f) return 1.0f;
  float size = a == 0.0f ? (b > 0.0f ? 0.0f : INFINITY) : pow(abs(a), b);
  return a < 0.0f ? (b != floor(b) ? NAN : fract(b * 0.5f) != 0.0f ? -size : size) : size;
}
#define tanh tanh_anywhere
#define pow pow_anywhere
)";

// Blocks hold only words, or quads of words. Narrower elements are cut from them, and stored with atomic
// operations, since a neighbouring item may be storing the rest of the word.
class BufferWriter {
 public:
  explicit BufferWriter(const Kernel::Buffer& buffer)
      : buffer_(buffer), bits_(8 * size_of(buffer.element)), has_quads_(bits_ == 32 && buffer.width == 4) {}

  std::string block(size_t binding, bool may_alias) const {
    return text("layout(std430, binding = {0}) {1}{2}buffer {3}_block {{ {4} {3}_data[]; }};\n", binding,
                may_alias ? "" : "restrict ", buffer_.is_written ? "" : "readonly ", buffer_.name,
                has_quads_ ? "uvec4" : "uint");
  }

  std::string accessor() const {
    const std::string type = type_name(buffer_.element, buffer_.width);
    if (buffer_.is_written)
      return text("void store_{0}(int at, {1} x) {{\n  at += {0}_first;\n{2}}}\n", buffer_.name, type,
                  store());
    return text("{1} load_{0}(int at) {{\n  at += {0}_first;\n  return {2};\n}}\n", buffer_.name, type,
                load(type));
  }

 private:
  size_t per_word() const { return 32 / bits_; }
  bool is_signed() const { return is_integer(buffer_.element) && !is_unsigned(buffer_.element); }

  // The word that holds element `at`, or a quad if the buffer has them.
  std::string unit(std::string_view at) const {
    const std::string index = text("(({}) >> {})", at, has_quads_ ? 2 : per_word() / 2);
    if (!buffer_.is_bundled) return text("{}_data[{}]", buffer_.name, index);
    return has_quads_ ? text("bundle[{}]", index) : text("bundle[{0} >> 2][{0} & 3]", index);
  }

  std::string narrow(std::string_view at, std::string_view place) const {
    if (is_float(buffer_.element)) return text("unpackHalf2x16({} >> ({}) * 16).x", unit(at), place);
    return text("int(bitfieldExtract({0}({1}), ({2}) * {3}, {3}))", is_signed() ? "int" : "uint", unit(at),
                place, bits_);
  }

  std::string load(std::string_view type) const {
    if (bits_ == 32) return text("{}({})", is_float(buffer_.element) ? "uintBitsToFloat" : type, unit("at"));
    if (buffer_.width == 1) return narrow("at", text("at & {}", per_word() - 1));
    std::vector<std::string> lanes;
    for (size_t lane = 0; lane < 4; ++lane)
      lanes.push_back(narrow(text("at + {}", lane - lane % per_word()), text("{}", lane % per_word())));
    return text("{}({})", type, joined(lanes));
  }

  std::string narrowed(std::string_view x) const {
    return is_float(buffer_.element) ? text("packHalf2x16(vec2({}, 0.0f))", x)
                                     : text("(uint({}) & {}u)", x, UINT32_MAX >> (32 - bits_));
  }

  std::string store() const {
    if (bits_ == 32) {
      return text("  {} = {}(x);\n", unit("at"),
                  is_float(buffer_.element) ? "floatBitsToUint"
                  : has_quads_              ? "uvec4"
                                            : "uint");
    }
    if (buffer_.width == 1) {
      return text(
          "  int shift = (at & {0}) * {1};\n  atomicAnd({2}, ~({3}u << shift));\n  atomicOr({2}, {4} << "
          "shift);\n",
          per_word() - 1, bits_, unit("at"), UINT32_MAX >> (32 - bits_), narrowed("x"));
    }
    std::string statements;
    for (size_t first = 0; first < 4; first += per_word()) {
      std::vector<std::string> parts;
      for (size_t place = 0; place < per_word(); ++place)
        parts.push_back(text("{} << {}", narrowed(text("x[{}]", first + place)), place * bits_));
      statements += text("  {} = {};\n", unit(text("at + {}", first)), joined(parts, " | "));
    }
    return statements;
  }

  const Kernel::Buffer& buffer_;
  size_t bits_;
  bool has_quads_;
};

bool has_bundle(const Kernel& kernel) {
  return std::any_of(kernel.buffers().begin(), kernel.buffers().end(),
                     [](const Kernel::Buffer& buffer) { return buffer.is_bundled; });
}

std::string arguments_of(const Kernel& kernel) {
  std::string block = "layout(std140, binding = 0) uniform arguments {\n";
  for (const Kernel::Buffer& buffer : kernel.buffers()) block += text("  int {}_first;\n", buffer.name);
  for (size_t index = 0; index < kernel.numbers().size(); ++index) block += text("  int n{};\n", index);
  return block + "  int group_count;\n};\n";
}

}  // namespace

std::string prelude() { return text("{}{}", kWords, without_const(kernels::gpu::kFunctions)); }

std::vector<size_t> bindings_of(const Kernel& kernel) {
  std::vector<size_t> bindings;
  size_t next = has_bundle(kernel) ? 1 : 0;
  for (const Kernel::Buffer& buffer : kernel.buffers()) bindings.push_back(buffer.is_bundled ? 0 : next++);
  return bindings;
}

std::string spell(const Kernel& kernel) {
  std::string source = text("layout(local_size_x = {}) in;\n{}", kernel.group_size(), arguments_of(kernel));
  if (has_bundle(kernel))
    source += "layout(std430, binding = 0) restrict readonly buffer bundle_block { uvec4 bundle[]; };\n";
  const std::vector<size_t> bindings = bindings_of(kernel);
  for (size_t index = 0; index < bindings.size(); ++index) {
    const BufferWriter writer(kernel.buffers()[index]);
    if (!kernel.buffers()[index].is_bundled)
      source += writer.block(bindings[index], kernel.may_run_in_place());
    source += writer.accessor();
  }
  const auto rewritten = [&](std::string_view code) {
    return unrolled(without_const(code), kernel.macros());
  };
  for (const auto& [head, body] : kernel.macros()) source += definition({head, rewritten(body)});
  for (const Kernel::LocalArray& array : kernel.local_arrays())
    source += text("shared {} {}[{}];\n", array.type, array.name, array.length);
  // A grid that takes several lines may have groups to spare.
  return text("{}void main() {{\n  if (GROUP >= group_count) return;{}}}\n", source,
              rewritten(kernel.body()));
}

}  // namespace onnxplan::gpu::gles
