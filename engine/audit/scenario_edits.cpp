#include "engine/audit/scenarios.hpp"

#include <functional>
#include <numeric>

namespace ropecheck::audit {

std::vector<Scenario> simpler_scenarios(const Scenario& scenario) {
  std::vector<Scenario> simpler;
  const auto add = [&](const std::function<void(Scenario&)>& change) {
    Scenario s = scenario;
    change(s);
    if (!s.lengths.empty() && !s.steps.empty())
      s.steps.front().tokens = std::reduce(s.lengths.begin(), s.lengths.end());
    if (s != scenario && !malformation(s)) simpler.push_back(std::move(s));
  };
  const auto drop_each = [&](auto member) {
    for (Index i = std::ssize(scenario.*member) - 1; i >= 0; --i)
      add([=](Scenario& s) { (s.*member).erase((s.*member).begin() + i); });
  };
  // Halving, and then the last step, since each try is a call of the whole model.
  const auto lower = [&](Index least, const std::function<Index&(Scenario&)>& count) {
    Scenario copy = scenario;
    const Index now = count(copy);
    for (const Index value : {least, (least + now) / 2, now - 1}) {
      if (value >= least && value < now) add([&](Scenario& s) { count(s) = value; });
    }
  };
  drop_each(&Scenario::steps);
  drop_each(&Scenario::padding);
  drop_each(&Scenario::lengths);
  add([](Scenario& s) { s.beams = 1; });
  add([](Scenario& s) { std::tie(s.cache, s.window) = std::pair(ModelCache::none, 0); });
  add([](Scenario& s) { s.earlier_length = std::min<Index>(s.earlier_length, 1); });
  add([](Scenario& s) { s.earlier_length *= s.jump == 0 ? 0 : 1; });
  add([](Scenario& s) { s.hands_positions = false; });
  for (const Index jump : {Index{0}, scenario.jump / 16, scenario.jump / 2})
    add([=](Scenario& s) { s.jump = jump; });
  for (std::size_t i = 0; i < scenario.padding.size(); ++i)
    lower(0, [=](Scenario& s) -> Index& { return s.padding[i]; });
  for (std::size_t i = 0; i < scenario.lengths.size(); ++i)
    lower(1, [=](Scenario& s) -> Index& { return s.lengths[i]; });
  for (std::size_t i = 0; i < scenario.steps.size(); ++i) {
    lower(0, [=](Scenario& s) -> Index& { return s.steps[i].decodes; });
    lower(1, [=](Scenario& s) -> Index& { return s.steps[i].tokens; });
  }
  lower(2, [](Scenario& s) -> Index& { return s.window; });
  return simpler;
}

}  // namespace ropecheck::audit
