#include "runtime/gpu/kernel_store.h"

#include <cstring>
#include <set>

#include "runtime/os/atomic_file.h"
#include "runtime/os/folders.h"
#include "runtime/os/mapped_file.h"
#include "runtime/plan/header.h"

namespace onnxplan::gpu {
namespace {

uint64_t hash(std::string_view words) { return checksum(std::as_bytes(std::span(words))); }

// A cache file is a seal and then the binary. Drivers trust a binary, so a damaged one must not reach them.
uint64_t seal_of(uint64_t key, std::span<const std::byte> binary) { return key ^ checksum(binary); }

std::unique_ptr<Binary> load(Device& device, const std::string& path, uint64_t key) {
  const os::MappedFile file(path);
  uint64_t seal = 0;
  require(file.bytes().size() > sizeof seal, "'{}' is cut short", path);
  std::memcpy(&seal, file.bytes().data(), sizeof seal);
  const std::span<const std::byte> binary = file.bytes().subspan(sizeof seal);
  require(seal == seal_of(key, binary), "'{}' is damaged", path);
  return device.restore(binary);
}

void save(const Binary& binary, const std::string& path, uint64_t key) {
  const std::vector<std::byte> bytes = binary.bytes();
  const uint64_t seal = seal_of(key, bytes);
  os::AtomicFile file(path);
  file.append(std::as_bytes(std::span(&seal, 1)));
  file.append(bytes);
  file.commit();
}

}  // namespace

KernelStore::KernelStore(Device& device, std::string dump_folder, const Log& log)
    : device_(device), dump_folder_(std::move(dump_folder)), log_(log) {
  if (!dump_folder_.empty()) os::make_folder(dump_folder_);
}

std::string KernelStore::name_of(const Kernel& kernel) const {
  return text("{}_{:016x}", kernel.kind(), hash(device_.spell(kernel, "")));
}

void KernelStore::build(std::span<const Launches> calls) {
  std::set<std::string> names;
  std::string source = device_.prelude();
  for (const Launches& call : calls) {
    for (const Kernel& kernel : call.kernels) {
      const std::string name = name_of(kernel);
      if (binaries_.contains(name) || !names.insert(name).second) continue;
      const std::string own = device_.spell(kernel, name);
      dump(name, own);
      source += own;
    }
  }
  if (names.empty()) return;
  const std::shared_ptr<Binary> binary = load_or_build(source, names.size());
  for (const std::string& name : names) binaries_[name] = binary;
}

std::unique_ptr<Launcher> KernelStore::launcher(const Kernel& kernel) {
  const std::string name = name_of(kernel);
  return binaries_.at(name)->launcher(name);
}

std::unique_ptr<Binary> KernelStore::load_or_build(const std::string& source, size_t kernel_count) {
  const std::string cache = os::cache_folder();
  const uint64_t key = hash(text("{}\n{}\n{}", device_.info().name, device_.info().driver, source));
  const std::string path = text("{}/programs/{:016x}", cache, key);
  try {
    if (!cache.empty()) return load(device_, path, key);
  } catch (const Error& error) {
    log_.write(Log::Level::kDebug, "no cached program: {}", error.what());
  }
  log_.write(Log::Level::kDebug, "building a program of {} kernels", kernel_count);
  std::unique_ptr<Binary> binary = device_.build(source);
  if (cache.empty()) return binary;
  try {
    os::make_folder(cache + "/programs");
    save(*binary, path, key);
  } catch (const Error& error) {
    log_.write(Log::Level::kDebug, "the program is not cached: {}", error.what());
  }
  return binary;
}

void KernelStore::dump(const std::string& name, const std::string& source) const {
  if (dump_folder_.empty()) return;
  const std::string whole = device_.prelude() + source;
  os::AtomicFile file(text("{}/{}{}", dump_folder_, name, device_.file_suffix()));
  file.append(std::as_bytes(std::span(whole)));
  file.commit();
}

}  // namespace onnxplan::gpu
