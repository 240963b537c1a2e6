// All that libonnxplan-onnx exports.
#include "compiler_api/make_plan.h"
#include "onnx_import/file/import.h"
#include "runtime/api/boundary/boundary.h"

using namespace onnxplan;
using namespace onnxplan::api;

namespace {

importer::ImportOptions import_options(const onnxplan_onnx_options& given) {
  importer::ImportOptions options{.limits = read_limits(given.limits)};
  for (const onnxplan_pinned_shape& pin : list_of(given.shapes, given.shape_count, "shapes"))
    options.shapes[&not_null(pin.input, "input")] = Extents::from(list_of(pin.shape, pin.rank, "shape"));
  for (const onnxplan_pinned_dim& pin : list_of(given.dims, given.dim_count, "dims")) {
    options.dims[&not_null(pin.name, "name")] = pin.size;
    require(pin.size >= 0, "cannot pin '{}' to {}", pin.name, pin.size);
  }
  return options;
}

}  // namespace

onnxplan_status onnxplan_compile_onnx(const char* path, const onnxplan_onnx_options* onnx_options,
                                      const onnxplan_compile_options* options, onnxplan_plan** plan) {
  const auto read = [&] {
    return importer::import_model(&not_null(path, "path"), import_options(read_options(onnx_options))).graph;
  };
  return make_plan(std::cref(read), options, plan);
}
