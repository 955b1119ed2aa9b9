#include <catch2/catch.hpp>

#include "tests/tools/metrics/workspace.hpp"

namespace hccl_diag::metrics::test {

using Catch::Contains;

TEST_CASE("a sample goes to the last statement of its line, and an unlisted line to the procedure") {
  Workspace work;
  work.add_pgm("STRUCTURE", in_procedure(R"(<S b="5"/><L b="4" e="9"><S b="5"/><S b="8"/></L>)", "a.c", "f_"));
  work.profile(in_procedure(sample(5, 1) + "<L><G>" + sample(6, 2) + R"(<M n="0" v="4"/></G></L>)" + sample(8, 0)));
  CHECK(work.outline() == "P f_=7 { S 6=2 L 4-9=1 { S 5=1 } }");
}

TEST_CASE("a statement of several lines takes those that nothing lists more exactly") {
  Workspace work;
  work.add_pgm("STRUCTURE", in_procedure(R"(<S b="4"/><S b="5" e="6"/><S b="1" e="9"/>)"));
  work.profile(
      in_procedure(sample(1, 1) + sample(4, 2) + sample(6, 4) + sample(7, 8) + sample(9, 16) + sample(10, 32)));
  CHECK(work.outline() == "P f=63 { S 10=32 S 1-9=25 S 5-6=4 S 4=2 }");
}

TEST_CASE("inlined code takes samples only if it comes from the same file") {
  Workspace work;
  work.add_pgm("STRUCTURE",
               in_procedure(R"(<S b="3"/><A f="b.h" n="far"><S b="3"/></A><A f="a.c" n="near"><S b="7"/></A>)"));
  work.profile(in_procedure(sample(3, 2) + sample(7, 1)));
  CHECK(work.outline() == "P f=3 { S 3=2 A near=1 { S 7=1 } }");
}

TEST_CASE("procedures of one name merge, unless both have addresses") {
  Workspace work;
  work.profile(in_procedure(sample(2, 1)));
  work.add_pgm("STRUCTURE", R"(<F n="a.c"><P n="f" vma="{[0-8)}"><S b="1"/></P></F>)");
  const bool distinct = GENERATE(false, true);
  work.add_pgm("STRUCTURE", fmt::format(R"(<F n="a.c"><P n="f" vma="{}"><L b="2"><S b="2"/></L></P></F>)",
                                        distinct ? "{[8-9)}" : "{}"));
  CHECK(work.outline() == (distinct ? "P f=1 { S 2=1 }" : "P f=1 { L 2-2=1 { S 2=1 } }"));
}

TEST_CASE("a file stays in the module that first had it, and a file in none joins the program's") {
  Workspace work;
  work.add_pgm("STRUCTURE", R"(<LM n="first"><F n="a.c"/></LM><F n="b.c"/>)");
  work.profile(fmt::format(R"(<M n="0" v="16"/><LM n="/lib/second.so"><F n="a.c">{}</F><F n="&lt;unknown>">{}</F></LM>)"
                           R"(<F n="b.c"><M n="0" v="2"/></F><F n="c.c"><M n="0" v="1"/></F>)",
                           sample(1, 8), sample(0, 4)));
  CHECK(work.outline(0, 0) ==
        "PGM app=31 { LM first=8 { F a.c=8 { S 1=8 } } LM /lib/second.so=4 { F Unknown file in second.so=4 { S 0=4 } } "
        "LM app=3 { F b.c=2 F c.c=1 } }");
}

TEST_CASE("the first REPLACE that matches whole directories applies once") {
  Workspace work;
  work.config =
      R"(<REPLACE in="/a/" out="/b"/><REPLACE in="/b" out="/c/"/><REPLACE in="/a" out="/d"/><REPLACE in="/e/" out="/e"/>)";
  const auto [written, known_as] = GENERATE(table<std::string, std::string>(
      {{"/a/x.c", "/b/x.c"}, {"/b/x.c", "/c/x.c"}, {"/ab/x.c", "/ab/x.c"}, {"/a", "/a"}}));
  work.profile(fmt::format(R"(<F n="{}"><M n="0" v="1"/></F>)", written));
  CHECK(work.outline(0, 2) == "F " + known_as + "=1");
  CHECK_THAT(work.warnings.at(0), Contains("config.xml:2: ignoring a <REPLACE>"));
}

TEST_CASE("sources are sought beside the configuration, in plain paths, and then depth first") {
  Workspace work;
  for (const char* file :
       {"here.c", "plain/here.c", "plain/p.c", "tree/p.c", "tree/a/z/deep.c", "tree/b/deep.c", "tree/b/sub/s.c"}) {
    work.write(file, "");
  }
  const std::filesystem::path root = std::filesystem::canonical(work.directory.path());
  std::filesystem::create_directory_symlink("..", root / "tree/a/loop");
  work.config = R"(<PATH name="tree/*"/><PATH name="plain"/>)";
  const auto known_as = [&](std::string_view name) {
    work.profile(in_procedure(sample(1, 1), name));
    const MetricView view = work.view();
    return view.name(view.scope(view.rows().at(2)).name);
  };
  CHECK(known_as("here.c") == root / "here.c");
  CHECK(known_as("p.c") == root / "plain/p.c");
  CHECK(known_as("deep.c") == root / "tree/a/z/deep.c");
  CHECK(known_as("./sub/s.c") == root / "tree/b/sub/s.c");
  CHECK(known_as("other/s.c") == "other/s.c");
  CHECK(known_as("/absent/p.c") == "/absent/p.c");
}

TEST_CASE("a group takes the innermost scopes listed, with copies of their ancestors") {
  Workspace work;
  work.add_pgm("STRUCTURE", in_procedure(R"(<L b="1" e="9"><L b="1" e="9"><S b="2"/></L><S b="3"/></L>)"));
  work.profile(in_procedure(sample(2, 1) + sample(3, 2)) + in_procedure(sample(20, 4), "a.c", "g"));

  SECTION("at the top") {
    work.add_pgm("GROUP", R"(<G n="hot"><F n="a.c"><P n="g"/><P n="f"><S b="3"/></P><P n="typo"/></F></G>)");
    CHECK(work.outline(0, 0) ==
          "PGM app=7 { G hot=6 { LM app=6 { F a.c=6 { P g=4 { S 20=4 } P f=2 { L 1-9=2 { S 3=2 } } } } } "
          "LM app=1 { F a.c=1 { P f=1 { L 1-9=1 { L 1-9=1 { S 2=1 } } } } } }");
    CHECK_THAT(work.warnings.at(0), Contains("2.psxml:2: this <P> matches no scope"));
  }
  SECTION("inside a procedure, around the inner of two equal loops") {
    work.add_pgm("GROUP", in_procedure(R"(<L b="1" e="9"><G n="in"><L b="1" e="9"/></G></L>)"));
    CHECK(work.outline() == "P g=4 { S 20=4 } P f=3 { L 1-9=3 { S 3=2 G in=1 { L 1-9=1 { S 2=1 } } } }");
  }
  SECTION("but not into itself") {
    work.add_pgm("GROUP", R"(<F n="a.c"><G n="in"><F n="a.c"/></G></F>)");
    CHECK_THROWS_WITH(work.view(), Contains("cannot move into a group that lies inside it"));
  }
}

}  // namespace hccl_diag::metrics::test
