#include "harness/processes/python_helper.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

namespace ropecheck {

PythonHelper::PythonHelper(const std::vector<std::string>& command)
    : memory_(checked(memfd_create("ropecheck", MFD_CLOEXEC), "cannot create shared memory")) {
  process_.emplace(command, memory_.get());
}

PythonHelper::PythonHelper(Descriptor socket, Descriptor memory)
    : memory_(std::move(memory)), attached_(std::move(socket)) {}

Json PythonHelper::ask(const Json& request, Seconds patience) {
  Channel& channel = process_ ? process_->channel() : attached_;
  channel.send(dump(request));
  // The caller's own process may be in a debugger.
  if (const auto line = channel.receive(process_ ? std::optional(patience) : std::nullopt))
    return Json::parse(*line);
  if (!process_) throw HelperLost{.how = "ended"};
  const Reply death = process_->post_mortem();
  const bool hung = death.answer == Answer::hung;
  throw HelperLost{hung,
                   hung ? fmt::format("was silent for {} s", patience.count()) : death.message,
                   process_->output()};
}

Json PythonHelper::load(const Json& request, const std::string& failure) {
  // Weights may have to be downloaded.
  constexpr Seconds kLoadingPatience{7200};
  try {
    Json answer = ask(request, kLoadingPatience);
    if (answer.contains("error"))
      throw InputError(fmt::format("{}: {}", failure, answer["error"].get<std::string>()));
    return answer;
  } catch (const HelperLost& lost) {
    throw InputError(fmt::format("{}: Python {}{}{}", failure, lost.how,
                                 lost.output.empty() ? "" : ": ",
                                 lost.output.substr(lost.output.rfind('\n') + 1)));
  }
}

Tensor PythonHelper::tensor(const Json& place) const {
  const Json& shape = place.at("shape");
  Tensor tensor(parse_name<DType>(place.at("dtype").get<std::string>(), "dtype"),
                {shape.at(0), shape.at(1), shape.at(2), shape.at(3)});
  const Index bytes = tensor.shape().elements() * size_of(tensor.dtype());
  const Index read = pread(memory_.get(), tensor.data(), bytes, place.at("offset").get<Index>());
  if (read != bytes) throw std::runtime_error("a tensor from Python is cut short");
  return tensor;
}

}  // namespace ropecheck
