#include <gtest/gtest.h>

#include "harness/cases/c_enums.hpp"
#include "harness/cases/declaration.hpp"
#include "impl/ropecheck.h"

namespace ropecheck {
namespace {

/// Each value of the enum has a constant, and each constant stands for the value of its name.
template <class Enum>
void expect_constants(bool are_bits,
                      const std::vector<std::pair<int, std::string_view>>& constants) {
  EXPECT_EQ(constants.size(), names(Enum{}).size());
  for (const auto& [constant, text] : constants)
    EXPECT_EQ(name(are_bits ? sole_member<Enum>(constant, text) : choice<Enum>(constant, text)),
              text);
}

TEST(Header, EachConstantStandsForTheChoiceOfItsName) {
  expect_constants<Pairing>(true, {{ROPECHECK_HALF, "half"},
                                   {ROPECHECK_INTERLEAVED, "interleaved"},
                                   {ROPECHECK_INTERLEAVED_TO_HALF, "interleaved_to_half"},
                                   {ROPECHECK_HALF_PER_AXIS, "half_per_axis"}});
  expect_constants<Axes>(true, {{ROPECHECK_AXES_SINGLE, "single"},
                                {ROPECHECK_AXES_CHUNKED, "chunked"},
                                {ROPECHECK_AXES_INTERLEAVED, "interleaved"},
                                {ROPECHECK_AXES_AXIAL, "axial"},
                                {ROPECHECK_AXES_AXIAL_ALTERNATING, "axial_alternating"},
                                {ROPECHECK_AXES_SPLIT, "split"},
                                {ROPECHECK_AXES_MAPPED, "mapped"}});
  expect_constants<Empty>(false, {{ROPECHECK_EMPTY_MAY_REFUSE, "may_refuse"},
                                  {ROPECHECK_EMPTY_REQUIRED, "required"},
                                  {ROPECHECK_EMPTY_NEVER, "never"}});
  expect_constants<GainPlace>(
      false, {{ROPECHECK_GAIN_APPLIED, "applied"}, {ROPECHECK_GAIN_ELSEWHERE, "elsewhere"}});
  expect_constants<Window>(true, {{ROPECHECK_FRONT, "front"}, {ROPECHECK_TAIL, "tail"}});
  expect_constants<Sign>(true, {{ROPECHECK_FORWARD, "forward"}, {ROPECHECK_REVERSED, "reversed"}});
  expect_constants<DType>(true, {{ROPECHECK_F64, "f64"},
                                 {ROPECHECK_F32, "f32"},
                                 {ROPECHECK_F16, "f16"},
                                 {ROPECHECK_BF16, "bf16"},
                                 {ROPECHECK_E4M3, "e4m3"},
                                 {ROPECHECK_E5M2, "e5m2"}});
  expect_constants<OutputType>(true, {{ROPECHECK_F64, "f64"},
                                      {ROPECHECK_F32, "f32"},
                                      {ROPECHECK_F16, "f16"},
                                      {ROPECHECK_BF16, "bf16"},
                                      {ROPECHECK_E4M3, "e4m3"},
                                      {ROPECHECK_E5M2, "e5m2"},
                                      {ROPECHECK_DATA, "data"}});
  expect_constants<AngleForm>(false, {{ROPECHECK_FROM_SPEC, "spec"},
                                      {ROPECHECK_FROM_FREQUENCIES, "frequencies"},
                                      {ROPECHECK_FROM_ANGLE_TABLE, "angle_table"},
                                      {ROPECHECK_FROM_TABLE, "table"},
                                      {ROPECHECK_FROM_COS_SIN, "cos_sin"}});
  expect_constants<TableLayout>(false, {{ROPECHECK_TABLE_SPLIT, "split"},
                                        {ROPECHECK_TABLE_CONCAT, "concat"},
                                        {ROPECHECK_TABLE_DOUBLED, "doubled"},
                                        {ROPECHECK_TABLE_FULL, "full"}});
  expect_constants<Tensors>(false,
                            {{ROPECHECK_Q, "q"}, {ROPECHECK_QK, "qk"}, {ROPECHECK_QKV, "qkv"}});
  expect_constants<Sharing>(
      false, {{ROPECHECK_POSITIONS_PER_ROW, "per_row"}, {ROPECHECK_POSITIONS_SHARED, "shared"}});
  expect_constants<PositionForm>(false, {{ROPECHECK_POSITION_IDS, "ids"},
                                         {ROPECHECK_POSITION_OFFSETS, "offsets"},
                                         {ROPECHECK_POSITION_IMPLIED, "implied"}});
  expect_constants<Layout>(false, {{ROPECHECK_BSHD, "bshd"},
                                   {ROPECHECK_BHSD, "bhsd"},
                                   {ROPECHECK_SBHD, "sbhd"},
                                   {ROPECHECK_THD, "thd"},
                                   {ROPECHECK_BSD, "bsd"}});
  expect_constants<Strides>(false, {{ROPECHECK_STRIDES_ANY, "any"},
                                    {ROPECHECK_STRIDES_UNIT_LAST, "unit_last"},
                                    {ROPECHECK_STRIDES_DENSE, "dense"}});
  expect_constants<InPlace>(false, {{ROPECHECK_IN_PLACE_NEVER, "never"},
                                    {ROPECHECK_IN_PLACE_ALWAYS, "always"},
                                    {ROPECHECK_IN_PLACE_MAY, "may"}});
  expect_constants<Device>(false, {{ROPECHECK_DEVICE_CPU, "cpu"}, {ROPECHECK_DEVICE_CUDA, "cuda"}});
  expect_constants<Converts>(false, {{ROPECHECK_CONVERTS_QK, "qk"}, {ROPECHECK_CONVERTS_K, "k"}});
}

TEST(Header, EachConstantOfPositionsStandsForTheChoiceOfItsName) {
  expect_constants<Coordinates>(
      false, {{ROPECHECK_COORDINATES_WHOLE, "whole"}, {ROPECHECK_COORDINATES_REAL, "real"}});
  expect_constants<Sharding>(false, {{ROPECHECK_SHARDING_NONE, "none"},
                                     {ROPECHECK_SHARDING_ZIGZAG, "zigzag"},
                                     {ROPECHECK_SHARDING_CONTIGUOUS, "contiguous"}});
  expect_constants<GridCoordinates>(false, {{ROPECHECK_GRID_NONE, "none"},
                                            {ROPECHECK_GRID_INDEX, "index"},
                                            {ROPECHECK_GRID_CENTRED, "centred"},
                                            {ROPECHECK_GRID_NORMALISED, "normalised"},
                                            {ROPECHECK_GRID_LINSPACE, "linspace"},
                                            {ROPECHECK_GRID_STRETCHED, "stretched"},
                                            {ROPECHECK_GRID_CROPPED, "cropped"}});
}

TEST(Header, EachConstantOfAFusedStepStandsForTheChoiceOfItsName) {
  expect_constants<NormKind>(false, {{ROPECHECK_NORM_NONE, "none"},
                                     {ROPECHECK_NORM_RMS, "rms"},
                                     {ROPECHECK_NORM_RMS_TOKEN, "rms_token"},
                                     {ROPECHECK_NORM_LAYER, "layer"}});
  expect_constants<NormWeight>(false, {{ROPECHECK_WEIGHT_W, "w"},
                                       {ROPECHECK_WEIGHT_ONE_PLUS_W, "1+w"},
                                       {ROPECHECK_WEIGHT_NONE, "none"}});
  expect_constants<NormOrder>(false,
                              {{ROPECHECK_NORM_BEFORE, "before"}, {ROPECHECK_NORM_AFTER, "after"}});
  expect_constants<Norms>(
      false, {{ROPECHECK_NORMS_QK, "qk"}, {ROPECHECK_NORMS_Q, "q"}, {ROPECHECK_NORMS_K, "k"}});
  expect_constants<CacheLayout>(false, {{ROPECHECK_CACHE_NONE, "none"},
                                        {ROPECHECK_CACHE_NHD, "nhd"},
                                        {ROPECHECK_CACHE_HND, "hnd"},
                                        {ROPECHECK_CACHE_FLAT, "flat"},
                                        {ROPECHECK_CACHE_TILED, "tiled"},
                                        {ROPECHECK_CACHE_MLA, "mla"},
                                        {ROPECHECK_CACHE_SHUFFLED, "shuffled"}});
  expect_constants<Addressing>(
      false, {{ROPECHECK_BY_SLOTS, "slots"}, {ROPECHECK_BY_BLOCK_TABLE, "block_table"}});
  expect_constants<PaddingSlots>(false, {{ROPECHECK_PADDING_NONE, "none"},
                                         {ROPECHECK_PADDING_SKIP_WRITE, "skip_write"},
                                         {ROPECHECK_PADDING_SKIP_K, "skip_k"},
                                         {ROPECHECK_PADDING_SKIP_TOKEN, "skip_token"}});
  expect_constants<Returns>(false, {{ROPECHECK_RETURNS_QK, "qk"},
                                    {ROPECHECK_RETURNS_Q, "q"},
                                    {ROPECHECK_RETURNS_NOTHING, "nothing"}});
  expect_constants<StaticScale>(true, {{ROPECHECK_Q_SCALE, "q"},
                                       {ROPECHECK_K_SCALE, "k"},
                                       {ROPECHECK_V_SCALE, "v"},
                                       {ROPECHECK_KV_SCALE, "kv"}});
  expect_constants<ScaleMode>(false, {{ROPECHECK_SCALE_MULTIPLY, "multiply"},
                                      {ROPECHECK_SCALE_DIVIDE, "divide"},
                                      {ROPECHECK_SCALE_DYNAMIC, "dynamic"}});
  expect_constants<Packed>(false, {{ROPECHECK_PACKED_NONE, "none"},
                                   {ROPECHECK_PACKED_QKV, "qkv"},
                                   {ROPECHECK_PACKED_Q_GATE, "q_gate"}});
  expect_constants<Nope>(true, {{ROPECHECK_Q_NOPE, "q"}, {ROPECHECK_K_NOPE, "k"}});
  expect_constants<NopeOutputs>(false, {{ROPECHECK_NOPE_JOINED, "joined"},
                                        {ROPECHECK_NOPE_SEPARATE, "separate"},
                                        {ROPECHECK_NOPE_NONE, "none"}});
  expect_constants<Computes>(
      false, {{ROPECHECK_KIND_ROTATION, "rotation"}, {ROPECHECK_KIND_ATTENTION, "attention"}});
}

}  // namespace
}  // namespace ropecheck
