// libFuzzer's entry points. PPDE_FUZZ_TARGET names the target; PPDE_FUZZ_SEEDS, a folder to put its seeds in.
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <map>

#include "fuzz/targets.hpp"

namespace fuzz {
namespace {

struct Target {
  void (*run)(const std::string&);
  void (*seed)(const Path&);
};

const std::map<std::string, Target> targets{{"arrays", {arrays, seed_arrays}},
                                            {"tiff", {tiff, seed_tiff}},
                                            {"pictures", {pictures, seed_pictures}},
                                            {"archive", {archive, seed_archive}}};
Target chosen;
const int descriptor = memfd_create("input", 0);

}  // namespace

const Path& input_file() {
  static const Path path = ppde::text("/proc/self/fd/", descriptor);
  return path;
}

const Path& as_file(const std::string& bytes) {
  expect(pwrite(descriptor, bytes.data(), bytes.size(), 0) == std::ssize(bytes) &&
             ftruncate(descriptor, std::ssize(bytes)) == 0,
         "the input is written");
  return input_file();
}

void expect(bool condition, const std::string& what) {
  if (condition) return;
  std::cerr << "expected that " << what << '\n';
  std::abort();
}

void expect_named(const ppde::Error& refusal) {
  const std::string message = refusal.what();
  expect(message.find(input_file().string()) != std::string::npos, "this names the file: " + message);
}

}  // namespace fuzz

extern "C" {

// AddressSanitizer sees a read past the end of a heap block, but not of a mapping, so MappedFile gets a copy.
// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names.
void* __wrap_mmap(void* /*at*/, std::size_t size, int /*access*/, int /*flags*/, int file, off_t offset) {
  void* copy = std::malloc(size);
  fuzz::expect(pread(file, copy, size, offset) == static_cast<ssize_t>(size), "the input is read");
  return copy;
}

int __wrap_munmap(void* copy, std::size_t /*size*/) {
  std::free(copy);
  return 0;
}
// NOLINTEND(bugprone-reserved-identifier)

int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("PPDE_FUZZ_TARGET");
  fuzz::expect(name != nullptr && fuzz::targets.contains(name), "PPDE_FUZZ_TARGET names a target");
  fuzz::chosen = fuzz::targets.at(name);
  if (const char* folder = std::getenv("PPDE_FUZZ_SEEDS")) fuzz::chosen.seed(folder);
  return 0;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::chosen.run({data, data + size});
  return 0;
}
}
