#include "engine/accuracy/probes.hpp"

namespace ropecheck {
namespace {

void copy_head(const Tensor& from, Index source, Tensor& to, Index destination) {
  std::copy(from.data(source), from.data(source + 1), to.data(destination));
}

}  // namespace

Call probe_call(const Declaration& declaration, DType dtype, const std::vector<Index>& positions) {
  const bool in_rows = declaration.layout == Layout::bsd;
  const Index of_k = declaration.table_heads && !in_rows ? kProbeHeads / 2 : 1;
  const Index k_heads = declaration.takes_k() ? of_k : 0;
  Call call{.dtype = dtype,
            .batch = in_rows ? kProbeHeads : 1,
            .tokens = std::ssize(positions),
            .q_heads = in_rows ? 1 : kProbeHeads - k_heads,
            .k_heads = k_heads};
  for (Index row = 0; row < declaration.spec.value().axis_count() * call.batch; ++row)
    call.positions.insert(call.positions.end(), positions.begin(), positions.end());
  return call;
}

Tensor as_sent(const Declaration& declaration, const Tensor& probes) {
  if (declaration.layout != Layout::bsd) return probes;
  const Index tokens = probes.shape().tokens;
  const Index heads = declaration.takes_k() ? 2 : 1;
  Tensor sent(probes.dtype(), {kProbeHeads, tokens, heads, probes.shape().channels});
  for (Index vector = 0; vector < sent.shape().vectors(); ++vector)
    copy_head(probes, vector / heads % tokens * kProbeHeads + vector / heads / tokens, sent,
              vector);
  return sent;
}

Tensor as_probes(const Declaration& declaration, Tensor result) {
  if (declaration.layout != Layout::bsd) return result;
  const auto [rows, tokens, heads, channels] = result.shape();
  Tensor probes(result.dtype(), {1, tokens, kProbeHeads, channels});
  for (Index vector = 0; vector < probes.shape().vectors(); ++vector) {
    const Index probe = vector % kProbeHeads;
    const Index head = static_cast<ProbeHead>(probe) == ProbeHead::key ? heads - 1 : 0;
    copy_head(result, (probe * tokens + vector / kProbeHeads) * heads + head, probes, vector);
  }
  return probes;
}

Output rotate_probes(Session& session, const Call& call, const Tensor& probes) {
  const Declaration& declaration = session.declaration();
  if (declaration.layout != Layout::bsd) return session.run(call, probes);
  return {as_probes(declaration, session.run(call, as_sent(declaration, probes)).rotated())};
}

}  // namespace ropecheck
