#include "io/charts/font/font.hpp"

#define STBTT_STATIC
#define STB_TRUETYPE_IMPLEMENTATION
#include <stb_truetype.h>

#include <span>
#include <vector>

#include "io/output/utf8.hpp"

// The build names the two files.
asm(".pushsection .rodata\n"
    "hccl_diag_regular_font: .incbin \"" HCCL_DIAG_REGULAR_FONT
    "\"\n"
    "hccl_diag_bold_font: .incbin \"" HCCL_DIAG_BOLD_FONT
    "\"\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const unsigned char hccl_diag_regular_font[], hccl_diag_bold_font[];

namespace hccl_diag::chart {
namespace {

class Typeface {
 public:
  explicit Typeface(const unsigned char* file) {
    stbtt_InitFont(&info_, file, 0);
    unit_ = stbtt_ScaleForMappingEmToPixels(&info_, 1);
  }

  static const Typeface& of(bool bold) {
    static const Typeface regular_face(hccl_diag_regular_font);
    static const Typeface bold_face(hccl_diag_bold_font);
    return bold ? bold_face : regular_face;
  }

  /// Control characters become spaces.
  std::vector<int> glyphs(std::string_view text) const {
    std::vector<int> result;
    for (const char32_t code : code_points(text)) {
      result.push_back(stbtt_FindGlyphIndex(&info_, code < ' ' ? ' ' : static_cast<int>(code)));
    }
    return result;
  }

  double advance(int glyph) const {
    int units = 0;
    stbtt_GetGlyphHMetrics(&info_, glyph, &units, nullptr);
    return units * unit_;
  }

  void add_outline(int glyph, double left, agg::path_storage& path) const {
    stbtt_vertex* vertices = nullptr;
    const auto count = static_cast<std::size_t>(stbtt_GetGlyphShape(&info_, glyph, &vertices));
    for (const stbtt_vertex& vertex : std::span(vertices, count)) {
      const double x = left + vertex.x * unit_;
      const double y = -vertex.y * unit_;
      if (vertex.type == STBTT_vmove) {
        path.move_to(x, y);
      } else if (vertex.type == STBTT_vline) {
        path.line_to(x, y);
      } else {
        path.curve3(left + vertex.cx * unit_, -vertex.cy * unit_, x, y);
      }
    }
    stbtt_FreeShape(&info_, vertices);
  }

 private:
  stbtt_fontinfo info_{};
  double unit_ = 0;  ///< The font's unit of length, in em.
};

}  // namespace

double text_advance(std::string_view text, bool bold) {
  const Typeface& face = Typeface::of(bold);
  double total = 0;
  for (const int glyph : face.glyphs(text)) total += face.advance(glyph);
  return total;
}

agg::path_storage text_outlines(std::string_view text, bool bold) {
  const Typeface& face = Typeface::of(bold);
  agg::path_storage path;
  double left = 0;
  for (const int glyph : face.glyphs(text)) {
    face.add_outline(glyph, left, path);
    left += face.advance(glyph);
  }
  return path;
}

}  // namespace hccl_diag::chart
