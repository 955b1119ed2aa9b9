#include <catch2/catch.hpp>

#include "export/cluster/groups.hpp"
#include "export/cluster/recipes.hpp"

namespace hccl_diag::cluster {

using Positions = std::vector<std::size_t>;

TEST_CASE("the rank with much the shortest op gets the vote") {
  const std::vector<double> times{2500, 2510, 2520, 2530, 2540, 2000, 2560, 2570};
  CHECK(unusually_short(times) == Positions{5});
  const Distribution all(times);
  CHECK(all.mean == 2466.25);
  CHECK(all.sample_deviation == Approx(189.88).epsilon(1e-4));
  CHECK(all.first_quartile == 2507.5);
}

TEST_CASE("Dixon's test needs four distinct values and a single late rank") {
  CHECK(unusually_short({2500, 2501, 1}).empty());
  CHECK(unusually_short({2500, 2500, 2500, 2500, 2500, 2500, 2500, 2000}).empty());
  CHECK(unusually_short({2000, 2001, 2520, 2530, 2540, 2550, 2560, 2570}).empty());
}

TEST_CASE("above 100 ranks, votes go by three deviations") {
  std::vector<double> times(128, 2500);
  times[3] = times[90] = 2000;
  CHECK(unusually_short(times) == Positions{3, 90});

  times[3] = 2499;
  times[90] = 9000;
  CHECK(unusually_short(times) == Positions{3});
}

TEST_CASE("a stage is the ranks joined by collectives that span no pipeline") {
  std::vector<GroupRow> groups{
      {{false}, {0, 1}}, {{false}, {1, 2}}, {{false}, {3, 4, 5}}, {{false}, {0, 1, 2, 3, 4, 5}}};
  CHECK(pipeline_stages(groups).empty());
  for (const std::int32_t rank : {0, 1, 2}) groups.push_back({{true}, {rank, rank + 3}, "", "PP_last"});
  CHECK(pipeline_stages(groups) == std::vector<Ranks>{{0, 1, 2}, {3, 4, 5}});
}

}  // namespace hccl_diag::cluster
