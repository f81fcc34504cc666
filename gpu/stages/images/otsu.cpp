#include <algorithm>

#include "core/stages/images/definitions.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/images/value_range.hpp"

namespace lockstep::gpu {

void otsu(Task& task) {
  const auto [bins, counts] = histogram_of_range(task);
  // The counts and the sums of bin numbers below each edge, which doubles hold exactly.
  std::vector<double> sizes{0};
  std::vector<double> moments{0};
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    sizes.push_back(sizes.back() + static_cast<double>(counts[bin]));
    moments.push_back(moments.back() + static_cast<double>(bin * counts[bin]));
  }
  std::vector<double> spreads(sizes.size());
  for (std::size_t edge = 0; edge < spreads.size(); ++edge) {
    const double above = sizes.back() - sizes[edge];
    spreads[edge] = sizes[edge] * above *
                    power(quotient(moments[edge], sizes[edge]) -
                          quotient(moments.back() - moments[edge], above));
  }
  const Index edge = images::edge_above_noise({counts.begin(), counts.end()},
                                              std::ranges::max_element(spreads) - spreads.begin(),
                                              task.parameters().real("noise_floor"));
  task.set("level",
           {edge == 0 || edge == bins.count ? bins.high
                                            : bins.low + static_cast<double>(edge) / bins.scale});
}

}  // namespace lockstep::gpu
