#pragma once

#include <vector>

#include "ppde/io/catalog.hpp"
#include "ppde/io/listing.hpp"

namespace ppde::io {

/// Reads files of one image size as one stack. A mix of grey and RGB files is grey if none has any colour.
inline Stack read_files(const std::vector<Path>& files) {
  const Catalog catalog(files);
  const Header joint = catalog.joint_header();
  for (std::size_t i = 0; const Header& next : catalog.headers()) {
    require(next.height == joint.height && next.width == joint.width, files.front(), " is ", joint.height,
            "×", joint.width, ", but ", files[i], " is ", next.height, "×", next.width,
            ": crop or resize the images to one size");
    ++i;
  }
  Stack stack = detail::allocate(joint, files.size() == 1 ? files.front() : files.front().parent_path());
  if (files.size() > 1) stack.names.clear();
  for (Index image = 0; image < catalog.size(); ++image) {
    catalog.read(image, stack.pixels.data() + image * joint.image_values());
    if (files.size() > 1) stack.names.push_back(catalog.file_of(image).string());
  }
  return stack;
}

inline Stack read_images(const Path& file_or_folder, Split split = Split::train) {
  return read_files(list_files(file_or_folder, split));
}

/// Decodes only image `index`, with the channels of its own file: see with_channels.
inline Stack read_image(const Path& file_or_folder, Index index, Split split = Split::test) {
  Index passed = 0;
  for (const Path& file : list_files(file_or_folder, split)) {
    const auto reader = open_file(file);
    Header header = reader->header();
    if (index >= passed && index - passed < header.count) {
      header.count = header.frames = 1;
      Stack stack = detail::allocate(header, file);
      reader->read(index - passed, stack.pixels.data());
      return stack;
    }
    passed += header.count;
  }
  fail(file_or_folder, " has no image ", index, ": the index must lie in 0 to ", passed - 1);
}

}  // namespace ppde::io
