// The sentences and tables that every form of an accuracy report shares.
#pragma once

#include "engine/results/accuracy.hpp"
#include "report/table.hpp"

namespace ropecheck {

std::string title_of(const Accuracy& accuracy);
std::string verdict_of(const Accuracy& accuracy);
std::string describe(const LayerAccuracy& layer);

Table summary_table(const LayerAccuracy& layer);
/// What the summary tables' two contexts mean, and which to quote.
std::string reading_guide(const Accuracy& accuracy);
/// A row for the exhaustive part of each sweep, and one for its sampled part.
Table detail_table(const LayerAccuracy& layer);
Table peak_table(const ModelSpectrum& spectrum);
std::vector<std::string> spectrum_sentences(const LayerAccuracy& layer);

/// The lines of each finding.
std::vector<std::vector<std::string>> findings_of(const LayerAccuracy& layer);
/// A command for each worst case.
std::vector<std::string> worst_case_replays(const LayerAccuracy& layer);
/// Problems, and then notes.
std::vector<std::string> remarks_of(const Accuracy& accuracy);
/// The command, seed, versions and hardware.
std::vector<std::string> provenance_of(const Accuracy& accuracy);

}  // namespace ropecheck
