// OpenCL buffers that are a call's own memory, padding included, so on a CPU device the guard pages
// still work.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "impl/opencl/device.hpp"

namespace ropecheck::opencl {

class HostBuffers {
 public:
  /// Covers the call's rotation, and `others`. No tensor is empty.
  HostBuffers(const ropecheck_call& call, std::span<ropecheck_plane> planes,
              std::initializer_list<const ropecheck_tensor*> others = {})
      : element_bytes_(call.q->dtype.bits / 8) {
    const std::span<std::byte> plane_bytes = std::as_writable_bytes(planes);
    std::vector<Span> spans;
    spans.push_back({plane_bytes.data(), plane_bytes.data() + plane_bytes.size()});
    for (const auto* tensor : {call.q, call.q_out, call.k, call.k_out, call.positions})
      spans.push_back(span_of(*tensor));
    for (const auto* tensor : others) spans.push_back(span_of(*tensor));
    spans_ = merged(std::move(spans));
  }

  /// Calls `enqueue`, which gives a status, and then brings the results back.
  template <class Enqueue>
  int run(ropecheck_message* message, Enqueue enqueue) {
    for (Span& span : spans_) {
      if (span.size() > device->info<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE))
        return ropecheck_say(message, ROPECHECK_UNSUPPORTED,
                             "a tensor is beyond the device's largest buffer");
      span.buffer =
          created("make a buffer", clReleaseMemObject, clCreateBuffer, device->context.get(),
                  cl_mem_flags{CL_MEM_USE_HOST_PTR}, span.size(), span.begin);
    }
    const int status = enqueue();
    bring_back();
    return status;
  }

  /// Within `enqueue`, these replace addresses by buffers. With no offset, the data begins one.
  template <class Data>
  void translate(Data*& data) const {
    data = static_cast<Data*>(static_cast<void*>(span_with(data).buffer.get()));
  }

  template <class Data>
  void translate(Data*& data, std::int64_t& offset) const {
    offset = (static_cast<const std::byte*>(data) - span_with(data).begin) / element_bytes_;
    translate(data);
  }

  void translate(ropecheck_rotation& rotation) const {
    for (ropecheck_heads* side : {&rotation.q, &rotation.k}) {
      translate(side->input, side->input_offset);
      translate(side->output, side->output_offset);
    }
    translate(rotation.planes);
    translate(rotation.positions);
  }

 private:
  /// Bytes of the host's memory, and the buffer that stands for them.
  struct Span {
    std::byte* begin;
    std::byte* end;
    Owned<cl_mem> buffer{nullptr, clReleaseMemObject};

    std::size_t size() const { return end - begin; }
  };

  static Span span_of(const ropecheck_tensor& tensor) {
    std::int64_t last = 0;
    for (int axis = 0; axis < tensor.ndim; ++axis)
      last += (tensor.shape[axis] - 1) * tensor.strides[axis];
    auto* begin = static_cast<std::byte*>(tensor.data);
    return {begin, begin + (last + 1) * (tensor.dtype.bits / 8)};
  }

  /// Buffers may not overlap, so tensors that do share one.
  static std::vector<Span> merged(std::vector<Span> spans) {
    std::ranges::sort(spans, {}, &Span::begin);
    std::vector<Span> all;
    for (Span& span : spans) {
      if (all.empty() || span.begin >= all.back().end) all.push_back({span.begin, span.end});
      all.back().end = std::max(all.back().end, span.end);
    }
    return all;
  }

  const Span& span_with(const void* data) const {
    return *std::ranges::find_if(spans_, [data](const Span& span) { return data < span.end; });
  }

  /// Mapping is what brings a device's copy back.
  void bring_back() const {
    cl_command_queue queue = device->queue.get();
    for (const Span& span : spans_) {
      cl_int mapping = CL_SUCCESS;
      void* mapped = clEnqueueMapBuffer(queue, span.buffer.get(), CL_FALSE, CL_MAP_READ, 0,
                                        span.size(), 0, nullptr, nullptr, &mapping);
      check(mapping, "read a buffer");
      check(clEnqueueUnmapMemObject(queue, span.buffer.get(), mapped, 0, nullptr, nullptr),
            "read a buffer");
    }
    check(clFinish(queue), "finish the kernel");
  }

  int element_bytes_;
  std::vector<Span> spans_;
};

}  // namespace ropecheck::opencl
