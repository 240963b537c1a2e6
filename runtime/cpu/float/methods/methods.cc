#include "runtime/cpu/float/methods/methods.h"

#include "runtime/ops/windows/conv.h"

namespace onnxplan::cpu {

FloatMethod::FloatMethod(const Layer& layer, CpuContext& cpu, bool is_depthwise)
    : Method(layer, cpu),
      kernels_(cpu.floats),
      packing_{is_depthwise ? 1 : static_cast<int64_t>(layer.groups)} {
  if (layer.weights().is_constant())
    panels_ = static_cast<const float*>(cpu.weights.packed(layer.weights(), packing_));
}

void FloatMethod::take_weights(Scratch& scratch) {
  bias_ = source_of(layer_.step->input(ops::kBias)).data;
  if (layer_.weights().is_constant()) return;
  const kernels::PanelShape shape = packing_.panel_shape(layer_.weights().extents);
  float* panels = scratch.take<float>(shape.elements()).data();
  kernels::pack_panels(shape, sizeof(float), layer_.weights().data(), panels);
  panels_ = panels;
}

kernels::Gemm FloatMethod::product(const Images& images, const Block& block) const {
  const kernels::PanelShape shape = layer_.panel_shape();
  const size_t panel = block.matrix * shape.panels() + block.columns.first / kPanelWidth;
  const size_t column = block.matrix * layer_.columns + block.columns.first;
  return {.extent = block.extent(),
          .depth = layer_.inputs,
          .taps = shape.taps,
          .table_offset = block.matrix * layer_.inputs,
          .panels = panels_ + panel * shape.panel_elements(),
          .panel_pitch = shape.panel_elements(),
          .epilogue = {bias_ != nullptr ? bias_ + column : nullptr,
                       from(images.residual.as<Source>(), block.rows.first, column), layer_.activation},
          .out = from(images.out.as<Destination>(), block.rows.first, column)};
}

void ChannelMethod::run(const Images& images, Scratch& scratch) {
  if (layer_.residual == nullptr) return Method::run(images, scratch);
  // The output may still hold the residual.
  const size_t pitch = layer_.groups * sizeof(float);
  const Rows sums{scratch.take<std::byte>(layer_.pixels() * pitch).data(), pitch, sizeof(float)};
  Method::run({.in = images.in, .out = sums}, scratch);
  for_each_block(cpu_.pool, element_grid(1, {layer_.pixels(), layer_.groups}), kElementCost,
                 [&](const Block& block) {
                   const Destination sum = from(sums.as<Destination>(), block);
                   const Source residual = from(images.residual.as<Source>(), block);
                   kernels_.binary(kernels::BinaryFunction::kAdd, block.extent(), {sum.data, sum.pitch},
                                   {residual.data, residual.pitch}, sum);
                   kernels_.unary(layer_.activation, block.extent(), {sum.data, sum.pitch},
                                  from(images.out.as<Destination>(), block));
                 });
}

}  // namespace onnxplan::cpu
