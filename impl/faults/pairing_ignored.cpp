#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct PairingIgnored : Kernel {
  Pair<int> channels(int plane) const override { return {plane, plane + planes()}; }
};

const bool kPairingIgnored = add_fault<PairingIgnored>("pairing-ignored", "pairing",
                                                       "always pairs channels half a head apart");

}  // namespace
}  // namespace ropecheck::plain
