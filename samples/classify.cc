// Classifies a PNG or JPEG picture: classify PLAN PICTURE
// The plan takes grey floats from 0 to 1, as the sample model does, and has labels from onnxc --labels.
#include <onnxplan/onnxplan_cpp.h>
#include <png.h>

#include <algorithm>
#include <cstdio>
#include <vector>

// It needs <cstdio> before it.
#include <jpeglib.h>

struct Grey {
  int64_t rows = 0, columns = 0;
  std::vector<unsigned char> levels;  // Empty if the file cannot be read.
};

static int fail(const std::string& message, int status = 1) {
  std::fprintf(stderr, "classify: %s\n", message.c_str());
  return status;
}

static Grey read_png(std::FILE* file) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  if (!png_image_begin_read_from_stdio(&image, file)) return {};
  image.format = PNG_FORMAT_GRAY;
  Grey grey{image.height, image.width, std::vector<unsigned char>(size_t{image.height} * image.width)};
  const png_color white{255, 255, 255};
  return png_image_finish_read(&image, &white, grey.levels.data(), 0, nullptr) ? grey : Grey();
}

// On an error, libjpeg says why and ends the program.
static Grey read_jpeg(std::FILE* file) {
  jpeg_error_mgr errors;
  jpeg_decompress_struct jpeg;
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_decompress(&jpeg);
  jpeg_stdio_src(&jpeg, file);
  jpeg_read_header(&jpeg, TRUE);
  jpeg.out_color_space = JCS_GRAYSCALE;
  jpeg_start_decompress(&jpeg);
  const size_t rows = jpeg.output_height, columns = jpeg.output_width;
  Grey grey{jpeg.output_height, jpeg.output_width, std::vector<unsigned char>(rows * columns)};
  for (size_t y = 0; y < rows; ++y) {
    JSAMPROW row = &grey.levels[y * columns];
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  jpeg_destroy_decompress(&jpeg);
  return errors.num_warnings == 0 ? grey : Grey();
}

// Takes the nearest pixels, where onnxrun would blend them. Empty if the file cannot be read.
static std::vector<float> read_grey(const char* path, int64_t height, int64_t width) {
  std::FILE* file = std::fopen(path, "rb");
  if (!file) return {};
  const Grey grey = std::ungetc(std::getc(file), file) == 0xFF ? read_jpeg(file) : read_png(file);
  std::fclose(file);
  std::vector<float> pixels;
  for (int64_t y = 0; y < height && !grey.levels.empty(); ++y) {
    const unsigned char* row = grey.levels.data() + y * grey.rows / height * grey.columns;
    for (int64_t x = 0; x < width; ++x) {
      const unsigned char level = row[x * grey.columns / width];
      pixels.push_back(static_cast<float>(level) / 255);
    }
  }
  return pixels;
}

int main(int argc, char** argv) {
  if (argc != 3) return fail("usage: classify PLAN PICTURE", 2);

  const auto plan = onnxplan::Plan::open(argv[1]);
  if (!plan) return fail(plan.message());
  const onnxplan::Port* port = plan->input(0);
  if (!port || port->rank != 4 || port->shape[2] < 1 || port->shape[3] < 1)
    return fail("the plan takes no picture of a fixed size");
  const int64_t height = port->shape[2], width = port->shape[3];
  const std::vector<float> pixels = read_grey(argv[2], height, width);
  if (pixels.empty()) return fail("cannot read " + std::string(argv[2]) + " as a PNG or JPEG picture");

  auto executor = onnxplan::Executor::create(*plan);
  if (!executor) return fail(executor.message());
  if (auto set = executor->set_input(0, pixels, {1, 1, height, width}); !set) return fail(set.message());
  if (auto ran = executor->run(); !ran) return fail(ran.message());
  const auto output = executor->output(0);
  if (!output || !output->values<float>() || output->size() == 0) return fail("the plan gives no scores");

  const float* scores = output->values<float>();
  const auto best = static_cast<size_t>(std::max_element(scores, scores + output->size()) - scores);
  const char* label = plan->label(best);
  if (!label) return fail("the plan has no label for class " + std::to_string(best) + "; see onnxc --labels");
  std::printf("%s (%.1f%%)\n", label, 100 * scores[best]);
}
