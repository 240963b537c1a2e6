#include "tools/files/formats.h"

#include <algorithm>
#include <map>

#include "tools/files/whole_file.h"
#include "tools/files/words.h"

namespace onnxplan::tools {
namespace {

using namespace std::string_view_literals;
using enum Format::Kind;

struct Row {
  Format format;
  std::string_view extensions;  // With spaces between them.
  std::string_view signatures;  // With | between them. A ? is any byte.
  bool (*starts_like_it)(std::string_view bytes) = nullptr;
};

// The two letters are followed by the size of one of the known headers.
bool starts_like_bmp(std::string_view bytes) {
  return bytes.size() >= 18 && bytes.starts_with("BM") && bytes.substr(15, 3) == "\0\0\0"sv &&
         "\x0C\x28\x34\x38\x40\x6C\x7C"sv.find(bytes[14]) != bytes.npos;
}

// A P and one of `Digits` are followed by numbers or a comment.
template <char... Digits>
bool starts_like_netpbm(std::string_view bytes) {
  if (bytes.size() < 8 || bytes[0] != 'P' || ((bytes[1] != Digits) && ...)) return false;
  const std::string_view header = bytes.substr(2, 5);
  const size_t other = header.find_first_not_of(" \t\r\n0123456789");
  return header.find_first_of(" \t\r\n") == 0 && (other == header.npos || header[other] == '#');
}

// With no tag, the first frame's 11 set bits are too few to go by, but encoders sign that frame.
bool starts_like_mp3(std::string_view bytes) {
  const auto is_signed = [&](std::string_view word) { return bytes.substr(0, 48).find(word) != bytes.npos; };
  return bytes.size() > 48 && bytes[0] == '\xFF' && static_cast<uint8_t>(bytes[1]) >= 0xE0 &&
         (is_signed("Xing") || is_signed("Info") || is_signed("VBRI") || is_signed("LAME"));
}

bool starts_like_dicom(std::string_view bytes) {
  return bytes.size() > 132 && bytes.substr(128, 4) == "DICM";
}

constexpr Row kRows[] = {
    {{kNpy, "a .npy file"}, "npy", "\x93NUMPY"},
    {{kPng, "a PNG picture"}, "png", "\x89PNG"},
    {{kJpeg, "a JPEG picture"}, "jpg jpeg jpe jfif mjpg mjpeg", "\xFF\xD8\xFF"},
    {{kWebp, "a WebP picture"}, "webp", "RIFF????WEBP"},
    {{kBmp, "a BMP picture"}, "bmp", "", starts_like_bmp},
    {{kNetpbm, "a PPM or PGM picture"}, "ppm pgm pnm", "", starts_like_netpbm<'2', '3', '5', '6'>},
    {{kSound, "a WAV file"}, "wav wave rf64", "RIFF????WAVE|RIFX????WAVE|RF64????WAVE"},
    {{kSound, "an AIFF file"}, "aif aiff aifc", "FORM????AIF"},
    {{kSound, "a FLAC file"}, "flac", "fLaC"},
    {{kSound, "an Ogg file"}, "ogg oga opus", "OggS"},
    {{kSound, "an MP3 file"}, "mp3", "ID3\2\0|ID3\3\0|ID3\4\0"sv, starts_like_mp3},

    {{kForeign, "a GIF picture"}, "gif", "GIF87a|GIF89a"},
    {{kForeign, "a TIFF picture"}, "tif tiff dng", "II*\0|MM\0*|II+\0\x08|MM\0+\0\x08"sv},
    {{kForeign, "a HEIF or AVIF picture"}, "heic heif avif", "????ftyphei|????ftypmif1|????ftypavi"},
    {{kForeign, "a JPEG 2000 or JPEG XL picture"}, "jp2 j2k jxl", "????jP  |????JXL |\xFF\x4F\xFF\x51"},
    {{kForeign, "a PBM, PAM or PFM picture"}, "pbm pam pfm", "P7\nWIDTH", starts_like_netpbm<'1', '4'>},
    {{kForeign, "a medical image"}, "dcm nii nrrd", "NRRD000", starts_like_dicom},
    {{kForeign, "a picture of a rare format"},
     "exr hdr psd qoi tga ico fits",
     "v/1\1|#?RADIANCE|8BPS|qoif|SIMPLE  ="},
    {{kForeign, "sound of a rare format"},
     "aac wma amr au caf w64 sph mid",
     ".snd|caff|riff\x2E\x91|NIST_1A|#!AMR|MThd"},
    {{kForeign, "an MP4 or QuickTime file"}, "mp4 m4a m4v mov 3gp", "????ftyp"},
    {{kForeign, "a video"}, "avi mkv webm y4m mpg mpeg", "RIFF????AVI |\x1A\x45\xDF\xA3|YUV4MPEG2"},
    {{kForeign, "a ZIP archive, as .npz and .pt files are"}, "zip npz pt pth xlsx", "PK\3\4"},
    {{kForeign, "an archive"},
     "gz tgz tar bz2 xz zst 7z",
     "\x1F\x8B\x08|BZh?1AY&SY|\xFD\x37zXZ|\x28\xB5\x2F\xFD|7z\xBC\xAF"},
    {{kForeign, "a pickle"}, "pkl pickle", "\x80\x04\x95????\0\0\0\0|\x80\x05\x95????\0\0\0\0"sv},
    {{kForeign, "an HDF5 or MATLAB file"}, "h5 hdf5 mat", "\x89HDF|MATLAB "},
    {{kForeign, "a table"}, "parquet arrow feather", "PAR1|ARROW1"},
    {{kForeign, "a safetensors file"}, "safetensors", "????\0\0\0\0{\""sv},
    {{kForeign, "a Protobuf file"}, "pb", ""},
    {{kForeign, "a model"}, "onnx tflite gguf", "????TFL3|GGUF"},
    {{kForeign, "a plan"}, "plan", "ONNXPLAN"},
    {{kForeign, "a PDF document"}, "pdf", "%PDF-"},
    {{kForeign, "a Git LFS pointer, and not the file itself"}, "", "version https://git-lfs"},
    {{kForeign, "HTML or XML"}, "html htm xml svg", "<!DOCTYPE|<!doctype|<html|<?xml|<svg"},
    {{kForeign, "text"}, "txt csv tsv json yaml yml", ""},
};

bool has_signature(std::string_view bytes, std::string_view signatures) {
  const auto matches = [](char wanted, char found) { return wanted == '?' || wanted == found; };
  while (!signatures.empty()) {
    const std::string_view signature = signatures.substr(0, signatures.find('|'));
    if (std::ranges::equal(signature, bytes.substr(0, signature.size()), matches)) return true;
    signatures.remove_prefix(std::min(signature.size() + 1, signatures.size()));
  }
  return false;
}

}  // namespace

std::optional<Format> format_by_content(std::string_view bytes) {
  for (const Row& row : kRows) {
    if (has_signature(bytes, row.signatures) || (row.starts_like_it && row.starts_like_it(bytes)))
      return row.format;
  }
  return std::nullopt;
}

std::optional<Format> format_by_name(std::string_view path) {
  const std::string extension = extension_of(path);
  if (extension.empty()) return std::nullopt;
  static const std::map<std::string_view, Format> formats = [] {
    std::map<std::string_view, Format> all;
    for (const Row& row : kRows) {
      for (const std::string_view word : split(row.extensions, " ")) all.emplace(word, row.format);
    }
    return all;
  }();
  const auto found = formats.find(extension);
  return found == formats.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace onnxplan::tools
