// A batch of [ROWS, DEPTH] x [DEPTH, COLUMNS] products. A convolution is one whose left side is gathered.
//
//   ORIGIN(row)            an int4 that locates a row of the left side, in the product numbered `matrix`
//   LEFT4(origin, k)       depths k to k + 3 of that row, with zeros past DEPTH
//   RIGHT4(k, column)      four columns at one depth: zeros past DEPTH, and anything past COLUMNS
//   FINISH(row, column, sum)   takes four columns, of which the first exists
//
// An item sums ITEM_ROWS rows by ITEM_QUADS float4s. A group is DOWN by ACROSS items, whose rows and quads
// interleave so that neighbours touch neighbouring memory. A product takes ROW_TILES by COLUMN_TILES groups.
#include "kernels/gpu/templates.h"

namespace onnxplan::kernels::gpu {

// Reads both sides straight from global memory. With SLICES above 1, that many items share each sum, which
// fills a large GPU at batch 1; only they use local memory.
constexpr std::string_view kDirectProduct = R"(
  const int matrix = GROUP / COLUMN_TILES / ROW_TILES;
  const int slice = MEMBER / ACROSS % SLICES;
  const int first_row = GROUP / COLUMN_TILES % ROW_TILES * DOWN * ITEM_ROWS + MEMBER / (ACROSS * SLICES);
  const int first_column = (GROUP % COLUMN_TILES * ACROSS * ITEM_QUADS + MEMBER % ACROSS) * 4;

  int4 origins[ITEM_ROWS];
  float4 sums[ITEM_ROWS * ITEM_QUADS];
  UNROLL for (int r = 0; r < ITEM_ROWS; ++r) {
    const int row = min(first_row + r * DOWN, ROWS - 1);
    origins[r] = ORIGIN(row);
    UNROLL for (int q = 0; q < ITEM_QUADS; ++q) sums[r * ITEM_QUADS + q] = FLOAT4(0.0f);
  }

  UNROLL_TWICE for (int k = slice * 4; k < DEPTH; k += SLICES * 4) {
    float4 a[ITEM_ROWS];
    UNROLL for (int r = 0; r < ITEM_ROWS; ++r) a[r] = LEFT4(origins[r], k);
    UNROLL for (int q = 0; q < ITEM_QUADS; ++q) {
      const int column = first_column + q * ACROSS * 4;
      float4 b[4];
      UNROLL for (int d = 0; d < 4; ++d) b[d] = RIGHT4(k + d, column);
      UNROLL for (int r = 0; r < ITEM_ROWS; ++r)
        sums[r * ITEM_QUADS + q] = add_products(sums[r * ITEM_QUADS + q], a[r], b[0], b[1], b[2], b[3]);
    }
  }

#if SLICES > 1
  UNROLL for (int s = 0; s < ITEM_ROWS * ITEM_QUADS; ++s) shares[s * GROUP_SIZE + MEMBER] = sums[s];
  BARRIER;
  for (int s = slice; s < ITEM_ROWS * ITEM_QUADS; s += SLICES) {
    float4 sum = FLOAT4(0.0f);
    UNROLL for (int other = 0; other < SLICES; ++other)
      sum += shares[s * GROUP_SIZE + MEMBER + (other - slice) * ACROSS];
#else
  UNROLL for (int s = 0; s < ITEM_ROWS * ITEM_QUADS; ++s) {
    const float4 sum = sums[s];
#endif
    const int row = first_row + s / ITEM_QUADS * DOWN;
    const int column = first_column + s % ITEM_QUADS * ACROSS * 4;
    if (row < ROWS && column < COLUMNS) FINISH(row, column, sum)
  }
)";

// Passes STAGE depths of both sides at a time through local memory. While the group multiplies one stage, the
// next is on its way into registers, and goes to the other half of the local arrays.
// Each item fetches LEFT_FETCHES and RIGHT_FETCHES float4s a stage. `lefts` is [half][depth / 4][LEFT_PITCH].
constexpr std::string_view kStagedProduct = R"(
  const int matrix = GROUP / COLUMN_TILES / ROW_TILES;
  const int tile_row = GROUP / COLUMN_TILES % ROW_TILES * DOWN * ITEM_ROWS;
  const int tile_quads = ACROSS * ITEM_QUADS;
  const int tile_column = GROUP % COLUMN_TILES * tile_quads * 4;
  const int down = MEMBER / ACROSS;
  const int across = MEMBER % ACROSS;
  const int stage_quads = STAGE / 4;

  int4 origins[LEFT_FETCHES];
  UNROLL for (int f = 0; f < LEFT_FETCHES; ++f) {
    const int row = min(tile_row + (f * GROUP_SIZE + MEMBER) / stage_quads, ROWS - 1);
    origins[f] = ORIGIN(row);
  }
  float4 sums[ITEM_ROWS * ITEM_QUADS];
  UNROLL for (int s = 0; s < ITEM_ROWS * ITEM_QUADS; ++s) sums[s] = FLOAT4(0.0f);

  const int stages = (DEPTH + STAGE - 1) / STAGE;
  for (int stage = 0; stage <= stages; ++stage) {
    float4 next_lefts[LEFT_FETCHES];
    float4 next_rights[RIGHT_FETCHES];
    if (stage < stages) {
      const int k = stage * STAGE + MEMBER % stage_quads * 4;
      UNROLL for (int f = 0; f < LEFT_FETCHES; ++f) next_lefts[f] = LEFT4(origins[f], k);
      UNROLL for (int f = 0; f < RIGHT_FETCHES; ++f) {
        const int depth = stage * STAGE + f * (GROUP_SIZE / tile_quads) + MEMBER / tile_quads;
        next_rights[f] = RIGHT4(depth, tile_column + MEMBER % tile_quads * 4);
      }
    }
    if (stage > 0) {
      const int side = (stage - 1) & 1;
      UNROLL for (int quad = 0; quad < STAGE / 4; ++quad) {
        float4 b[ITEM_QUADS * 4];
        UNROLL for (int i = 0; i < ITEM_QUADS * 4; ++i)
          b[i] = rights[(side * STAGE + quad * 4 + i % 4) * tile_quads + i / 4 * ACROSS + across];
        UNROLL for (int r = 0; r < ITEM_ROWS; ++r) {
          const float4 a = lefts[(side * stage_quads + quad) * LEFT_PITCH + r * DOWN + down];
          UNROLL for (int q = 0; q < ITEM_QUADS; ++q) {
            sums[r * ITEM_QUADS + q] =
                add_products(sums[r * ITEM_QUADS + q], a, b[q * 4], b[q * 4 + 1], b[q * 4 + 2], b[q * 4 + 3]);
          }
        }
      }
    }
    if (stage < stages) {
      const int side = stage & 1;
      UNROLL for (int f = 0; f < LEFT_FETCHES; ++f) {
        const int row = f * (GROUP_SIZE / stage_quads) + MEMBER / stage_quads;
        lefts[(side * stage_quads + MEMBER % stage_quads) * LEFT_PITCH + row] = next_lefts[f];
      }
      UNROLL for (int f = 0; f < RIGHT_FETCHES; ++f)
        rights[side * STAGE * tile_quads + f * GROUP_SIZE + MEMBER] = next_rights[f];
    }
    BARRIER;
  }

  UNROLL for (int s = 0; s < ITEM_ROWS * ITEM_QUADS; ++s) {
    const int row = tile_row + s / ITEM_QUADS * DOWN + down;
    const int column = tile_column + (s % ITEM_QUADS * ACROSS + across) * 4;
    const float4 sum = sums[s];
    if (row < ROWS && column < COLUMNS) FINISH(row, column, sum)
  }
)";

}  // namespace onnxplan::kernels::gpu
