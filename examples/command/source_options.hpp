#pragma once

#include <vector>

#include "command.hpp"
#include "ppde/io.hpp"
#include "ppde/posterior/corpus.hpp"

namespace command {

/// The options that name the user's own subspace.
struct SubspaceOptions {
  std::string restorations;
  std::vector<std::string> directions;

  void add_to(CLI::App& app) {
    auto* first = app.add_option("--restorations", restorations,
                                 "Your own restoration of each measurement, in place of the restorer's");
    app.add_option(
           "--directions", directions,
           "With them, your own directions: the option once for each, or once with all of them as channels")
        ->needs(first)
        ->allow_extra_args(false);
  }
};

/// How training read its files, which the model keeps so that later commands read theirs alike.
struct FileNotes {
  std::vector<Index> channels, input_channels;
  bool inputs_share_files = false;
  std::string type;  ///< Of the clean images' samples.

  io::SampleType sample_type() const {
    for (auto known = io::SampleType::uint8; known < io::SampleType::float16;
         known = io::SampleType(static_cast<int>(known) + 1))
      if (io::traits(known).name == type) return known;
    return io::SampleType::float32;
  }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(FileNotes, channels, input_channels, inputs_share_files, type)

/// The options that say where the images are.
struct SourceOptions {
  std::string data, inputs;
  SubspaceOptions own;
  io::ChannelChoice channels, input_channels;
  Index cache = io::default_cache_bytes >> 20;

  void add_to(CLI::App& app) {
    app.add_option("--data", data,
                   "Clean images: a folder, an MNIST-style folder, IDX, a TIFF stack, or .npy of (N, H, W) "
                   "or (N, C, H, W)")
        ->required();
    app.add_option("--inputs", inputs, "Their measurements");
    own.add_to(app);
    app.add_option("--cache", cache,
                   "MiB of decoded images to keep for each source; the rest streams from the disk")
        ->check(CLI::Range(1, 1 << 24))
        ->capture_default_str();
  }

  /// Measurements that are other channels of the same files need no --inputs.
  bool paired() const { return !inputs.empty() || !input_channels.picked.empty(); }

  FileNotes notes() const {
    return {channels.picked, input_channels.picked, paired() && inputs.empty(),
            std::string(io::traits(io::open_file(io::list_files(data).front())->header().type).name)};
  }

  Sources open(io::Split split) const {
    const auto stream = [&](std::vector<Path> files, const io::ChannelChoice& choice) {
      return std::make_shared<io::StreamedImages>(std::move(files), choice, cache << 20);
    };
    const auto partners = [&](const std::string& other, const io::ChannelChoice& choice) {
      return stream(io::partner_files(data, other, split), choice);
    };
    Sources sources{stream(io::list_files(data, split), channels)};
    if (paired()) sources.inputs = partners(inputs.empty() ? data : inputs, input_channels);
    if (!own.restorations.empty())
      sources.restorations = partners(own.restorations, {.count = sources.clean->channels()});
    for (const std::string& path : own.directions) sources.directions.emplace_back(partners(path, {}));
    return sources;
  }
};

}  // namespace command
