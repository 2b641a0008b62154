#include "ppde/train/archive.hpp"

#include "fuzz/targets.hpp"
#include "io/files.hpp"

namespace fuzz {
namespace {

/// A header's length of 0 stands for "up to the first newline", so that a header can grow and shrink.
std::string with_header_length(std::string bytes) {
  const std::size_t newline = bytes.find('\n');
  if (!bytes.starts_with(std::string(8, 0)) || newline == std::string::npos) return bytes;
  const std::uint64_t length = newline + 1 - 8;
  std::memcpy(bytes.data(), &length, 8);
  return bytes;
}

}  // namespace

void archive(const std::string& bytes) try {
  const auto loaded = ppde::Archive::load(as_file(with_header_length(bytes)));
  expect(ppde::Json::accept(loaded.description.dump()), "the description can be saved again");
  for (const auto& [name, entry] : loaded.entries)
    expect(entry.shape.size() * (entry.is_double ? 8 : 4) == std::ssize(entry.bytes),
           "a tensor's bytes fill its shape");
} catch (const ppde::Error& refusal) {
  expect_named(refusal);
}

void seed_archive(const Path& folder) {
  ppde::Archive small{"model", {{"stages", {1, -2.5, "three", nullptr}}}};
  small.entries["a"] = {{2, 3}, false, std::string(24, 'a')};
  small.entries["b"] = {{}, true, std::string(8, 'b')};
  small.entries["c"] = {{4, 1, 0, 7}, false, ""};
  small.save(folder / "small");

  const std::string bytes = io_test::contents(folder / "small");
  const std::size_t data = bytes.size() - 32;
  io_test::put(folder / "free-length",
               std::string(8, 0) + bytes.substr(8, data - 8) + '\n' + bytes.substr(data));
}

}  // namespace fuzz
