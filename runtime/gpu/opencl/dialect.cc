#include "runtime/gpu/opencl/dialect.h"

#include "kernels/gpu/templates.h"

namespace onnxplan::gpu::opencl {
namespace {

// The words that kernels/gpu/templates.h asks of a dialect.
constexpr std::string_view kWords = R"(
#define GROUP ((int)get_group_id(0))
#define MEMBER ((int)get_local_id(0))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define UNROLL _Pragma("unroll")
#define UNROLL_TWICE _Pragma("unroll 2")
#define INT4 (int4)
#define FLOAT4 (float4)
#define CAST(type, x) ((type)(x))
#define SATURATE(type, x) convert_##type##_sat(x)
#define LOAD(buffer, at) buffer[at]
#define LOAD4(buffer, at) (*(__global const float4*)(buffer + (at)))
#define STORE(buffer, at, x) buffer[at] = (x)
#define STORE4(buffer, at, x) *(__global float4*)(buffer + (at)) = (x)
)";

}  // namespace

std::string prelude() { return text("{}{}", kWords, kernels::gpu::kFunctions); }

std::string spell(const Kernel& kernel, std::string_view name) {
  std::vector<std::string> parameters;
  std::string opening;
  for (const Kernel::Buffer& buffer : kernel.buffers()) {
    parameters.push_back(text("__global {}{}* {}{}, uint {}_first", buffer.is_written ? "" : "const ",
                              type_name(buffer.element), kernel.may_run_in_place() ? "" : "restrict ",
                              buffer.name, buffer.name));
    opening += text("  {0} += {0}_first;\n", buffer.name);
  }
  for (size_t index = 0; index < kernel.numbers().size(); ++index)
    parameters.push_back(text("int n{}", index));
  for (const Kernel::LocalArray& array : kernel.local_arrays())
    opening += text("  __local {} {}[{}];\n", array.type, array.name, array.length);

  std::string source = "\n";
  std::string closing;
  for (const auto& [head, body] : kernel.macros()) {
    source += text("#define {} ", head);
    for (const char letter : body) source += letter == '\n' ? " \\\n  " : std::string(1, letter);
    source += '\n';
    closing += text("#undef {}\n", head.substr(0, head.find('(')));
  }
  return text("{}__kernel __attribute__((reqd_work_group_size({}, 1, 1)))\nvoid {}(\n    {}) {{\n{}{}}}\n{}",
              source, kernel.group_size(), name, joined(parameters, ",\n    "), opening, kernel.body(),
              closing);
}

}  // namespace onnxplan::gpu::opencl
