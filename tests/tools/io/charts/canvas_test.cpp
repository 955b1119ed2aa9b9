#include "io/charts/canvas.hpp"

#define STBI_ONLY_PNG
#define STB_IMAGE_STATIC
#define STB_IMAGE_IMPLEMENTATION
#include <stb/stb_image.h>

#include <array>
#include <catch2/catch.hpp>

#include "io/error.hpp"

namespace hccl_diag::chart {
namespace {

constexpr Color pure_red = 0xff0000;
constexpr Color pure_blue = 0x0000ff;

/// The pixels of a finished canvas.
class Picture {
 public:
  explicit Picture(Canvas& canvas) {
    const std::string png = canvas.finish("");
    rgb_.reset(stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(png.data()), static_cast<int>(png.size()),
                                     &size_.width, &size_.height, nullptr, 3));
    REQUIRE(rgb_);
  }

  Color at(int x, int y) const {
    const stbi_uc* pixel = rgb_.get() + std::ptrdiff_t{3} * (y * size_.width + x);
    return pixel[0] << 16 | pixel[1] << 8 | pixel[2];
  }

  /// The smallest box around all that is not white.
  Box painted() const {
    Box box{1e9, 1e9, 0, 0};
    for (int y = 0; y < size_.height; ++y) {
      for (int x = 0; x < size_.width; ++x) {
        if (at(x, y) == white) continue;
        box = {std::min<double>(box.left, x), std::min<double>(box.top, y), std::max<double>(box.right, x + 1),
               std::max<double>(box.bottom, y + 1)};
      }
    }
    return box;
  }

 private:
  Size size_;
  std::unique_ptr<stbi_uc, void (*)(void*)> rgb_{nullptr, stbi_image_free};
};

}  // namespace

TEST_CASE("a canvas zooms shapes and images, and clips shapes") {
  Canvas canvas(Canvas::Format::png, {40, 20}, 2);
  canvas.clip({5, 0, 10, 10});
  canvas.rectangle({-1e300, 2, 1e300, 4});
  canvas.fill(pure_red);
  canvas.unclip();
  canvas.image({20, 10, 40, 20}, std::array{pure_red, pure_blue}, 2);

  const Picture picture(canvas);
  CHECK(std::array{picture.at(9, 5), picture.at(10, 5), picture.at(19, 7), picture.at(19, 8), picture.at(20, 5)} ==
        std::array{white, pure_red, pure_red, white, white});
  CHECK(std::array{picture.at(39, 20), picture.at(59, 20), picture.at(60, 39)} ==
        std::array{white, pure_red, pure_blue});
}

TEST_CASE("a canvas sets text in its own font, as wide as it measures it") {
  Canvas canvas(Canvas::Format::png, {200, 40}, 1);
  const TextStyle style{.anchor = Anchor::end, .size = 20};
  const double width = canvas.text_width("HÖHE 12", style);
  canvas.text({150, 20}, "HÖHE 12", style);

  const Box painted = Picture(canvas).painted();
  CHECK(painted.left == Approx(150 - width).margin(2.5));
  CHECK(painted.right == Approx(150).margin(2.5));
  CHECK(painted.top < 12);
  CHECK(painted.bottom == Approx(27).margin(1));
}

TEST_CASE("a canvas draws a noisy curve to its end") {
  Canvas canvas(Canvas::Format::png, {1000, 1000}, 1);
  std::vector<Point> zigzag;
  for (int index = 0; index <= 3000; ++index) zigzag.push_back({index / 3.0, index % 2 * 1000.0});
  canvas.polyline(zigzag);
  canvas.stroke(pure_blue, 2);
  CHECK(Picture(canvas).at(990, 500) == pure_blue);
}

TEST_CASE("a canvas refuses a picture that is too large to encode") {
  CHECK_THROWS_AS(Canvas(Canvas::Format::png, {30'000, 30'000}, 1), Error);
}

}  // namespace hccl_diag::chart
