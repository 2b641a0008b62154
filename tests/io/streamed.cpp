#include <thread>

#include "io/files.hpp"

namespace io_test {

TEST_CASE("streamed images are the files' own in any order, with any cache, and from several threads") {
  const Scratch dir;
  std::vector<Floats> expected;
  for (Index i = 0; i < 40; ++i) {
    const Path file = dir / text(100 + i, ".png");
    put_png(file, 3 + i % 5, 9, PNG_FORMAT_GRAY, raw(random_bytes((3 + i % 5) * 9, Key(i))));
    expected.push_back(values_of(read_images(file)));
  }
  const StreamedImages images(list_files(dir.path()), {}, GENERATE(1, 2000, 1 << 20));
  std::array<Index, 2> wrong{};
  const auto wander = [&](Index walker) {
    std::vector<Index> order(300);
    for (Index i = 0; i < 300; ++i) order[i] = Key(walker).below(40, i);
    for (std::size_t i = 0; i < order.size(); ++i) {
      images.expect(std::span(order).subspan(i));
      const Floats& own = expected[order[i]];
      wrong[walker] += !std::equal(own.begin(), own.end(), images.pixels(order[i]).get());
    }
  };
  std::thread other(wander, 1);
  wander(0);
  other.join();
  CHECK(wrong == std::array<Index, 2>{});
}

TEST_CASE("a cache holds no more than its room, and a file that changes meanwhile is named") {
  const Scratch dir;
  for (Index i = 0; i < 40; ++i)
    put_png(dir / text(100 + i, ".png"), 5, 5, PNG_FORMAT_GRAY, raw(random_bytes(25, Key(i))));
  const StreamedImages images(list_files(dir.path()), {}, sizeof(float) * 12 * 25);
  std::vector<std::weak_ptr<const float>> seen(40);
  for (Index i = 0; i < 40; ++i) seen[i] = images.pixels(i);
  CHECK(std::ranges::count_if(seen, [](const auto& pixels) { return !pixels.expired(); }) == 12);
  put_grey_png(dir / "100.png", {1});
  CHECK_THAT(refusal([&] { images.pixels(0); }), mentions("100.png\" changed"));
}

TEST_CASE("a folder pairs with a stack only if its names sort as their numbers do") {
  const Scratch dir;
  const Path stack = put_npy(dir / "two.npy", "<f4", "(2, 1, 1)", raw(Floats{5, 6}));
  for (const char* name : {"plain/t2.png", "plain/t10.png", "padded/t02.png", "padded/t10.png"})
    put_grey_png(dir / name, {1});
  CHECK(*open_partners(dir / "padded", stack)->pixels(1) == 6);
  CHECK(open_images(dir / "plain")->size() == 2);
  CHECK_THAT(refusal([&] { open_partners(dir / "plain", stack); }), mentions("pad their numbers"));
}

TEST_CASE("channels are picked in the order given") {
  const Scratch dir;
  put_png(dir / "a.png", 1, 1, PNG_FORMAT_RGB, raw(Bytes{1, 2, 3}));
  const Image picked = Catalog({dir / "a.png"}, {{2, 0}}).read(0);
  CHECK(Floats(picked.begin(), picked.end()) == over(255, {3, 1}));
  CHECK_THAT(refusal([&] { Catalog({dir / "a.png"}, {{3}}); }), mentions("numbered 0 to 2"));
}

}  // namespace io_test
