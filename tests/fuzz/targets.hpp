#pragma once

#include <string>

#include "ppde/core/file.hpp"

namespace fuzz {

using ppde::Path;

/// Each target takes any bytes, and aborts unless they are read soundly or refused by the file's name.
void arrays(const std::string& bytes);
void tiff(const std::string& bytes);
void pictures(const std::string& bytes);
void archive(const std::string& bytes);

void seed_arrays(const Path& folder);
void seed_tiff(const Path& folder);
void seed_pictures(const Path& folder);
void seed_archive(const Path& folder);

/// The one file, in memory, that holds each input in turn.
const Path& input_file();
const Path& as_file(const std::string& bytes);

void expect(bool condition, const std::string& what);
void expect_named(const ppde::Error& refusal);

}  // namespace fuzz
