// What must hold of our own generators, shrinker and mutator, for every case.
#include <future>

#include "engine/gate/edits.hpp"
#include "engine/gate/shrink.hpp"
#include "fuzz/mutator.hpp"
#include "harness/cases/case_file.hpp"
#include "harness/cases/gens.hpp"
#include "harness/cases/inputs.hpp"
#include "properties/generators/generator.hpp"
#include "tests/support/for_all.hpp"
#include "tests/support/targets.hpp"

namespace ropecheck {
namespace {

/// Between them they have every feature, every form of angles and every kind that can be called.
class AnyCase : public testing::TestWithParam<std::string> {
 protected:
  AnyCase() : declaration(in_this_process(GetParam())->declaration()) {
    for (const Property* property : all_properties()) {
      if (!property->why_not(declaration)) properties.push_back(property);
    }
  }

  fuzz::Input draw() const {
    const Property* property = properties[*gens::between(0, std::ssize(properties) - 1)];
    const auto scale =
        *gens::weightedElement<CaseScale>({{19, CaseScale::ordinary}, {1, CaseScale::prefill}});
    fuzz::Input input{property, *cases_for(declaration, *property, scale)};
    RC_LOG() << fuzz::text_of(input);
    return input;
  }

  void assert_admitted(const fuzz::Input& input) const {
    RC_ASSERT(malformation(input.c).value_or("") == "");
    RC_ASSERT(objection(declaration, input.c).value_or("") == "");
    RC_ASSERT(input.property->why_not(declaration, input.c).value_or("") == "");
  }

  Declaration declaration;
  std::vector<const Property*> properties;
};
INSTANTIATE_TEST_SUITE_P(, AnyCase,
                         testing::Values("cpu", "cpu:packed", "plain:cache", "plain:table",
                                         "plain:cos-sin", "plain:angle-table", "plain:fp8-keys"),
                         test_name);

TEST_P(AnyCase, IsAdmittedAndSurvivesItsFile) {
  for_all(200, [&] {
    const fuzz::Input input = draw();
    assert_admitted(input);
    const Reproducer saved{std::string(input.property->name),
                           {parse_precision("strict,flush=true"), true},
                           {input.c},
                           input.c};
    RC_ASSERT(parse_case_file(format_case_file(saved)) == saved);
  });
}

TEST_P(AnyCase, StaysAdmittedWhileItShrinks) {
  for_all(15, [&] {
    const fuzz::Input input = draw();
    // A failure that comes and goes at random, for a few steps, wanders through unusual cases.
    std::uint64_t luck = *gens::seeds();
    int steps = 0;
    const auto still_fails = [&](const Case& c) {
      assert_admitted({input.property, c});
      return (luck = mix(luck, 0)) % 8 == 0 && ++steps < 12;
    };
    assert_admitted(
        {input.property, shrink(declaration, input.c, still_fails, Seconds(600)).smallest});
  });
}

TEST_P(AnyCase, StaysAdmittedWhenItIsMutated) {
  fuzz::Scope scope{{declaration}};
  for (const Property* property : properties) scope.properties.emplace_back(property->name);
  for_all(40, [&] {
    fuzz::Input input = draw();
    for (int step = 0; step < 8; ++step) {
      input = fuzz::mutate(scope, &input, *gens::seeds(), {});
      assert_admitted(input);
    }
  });
}

TEST(Generator, ThreadsThatDrawAtOnceGetTheSameCases) {
  const Declaration declaration = in_this_process("plain:pow")->declaration();
  const auto draw_many = [&] {
    std::vector<Case> cases(300);
    for (Index i = 0; i < 300; ++i)
      cases[i] = generate_case(declaration, find_property("history"), 1, i, CaseScale::ordinary);
    return cases;
  };
  std::vector<std::future<std::vector<Case>>> threads(4);
  for (auto& thread : threads) thread = std::async(std::launch::async, draw_many);
  const std::vector<Case> expected = draw_many();
  for (auto& thread : threads) EXPECT_TRUE(thread.get() == expected);
}

}  // namespace
}  // namespace ropecheck
