// Streams, events and the order between them.

#include <atomic>
#include <bit>

#include "tests/simulated/driver/state.hpp"

namespace warptune::simulated {
namespace {

bool is_legacy(const CUstream_st& stream) {
  return &stream == &stream.context->legacy;
}

// Work in the legacy default stream follows all blocking streams, and their work follows it.
std::vector<OperationPtr> predecessors_in(CUstream_st& stream) {
  CUctx_st& context = *stream.context;
  std::vector<OperationPtr> earlier{stream.last};
  if (is_legacy(stream)) {
    require_no_blocking_capture(context);
    for (const CUstream_st& other : context.streams) {
      if (other.blocking) earlier.push_back(other.last);
    }
  } else if (stream.blocking) {
    earlier.push_back(context.legacy.last);
  }
  return earlier;
}

// Completes with all that the stream holds now.
OperationPtr end_of(CUstream_st& stream) {
  require_no_capture(stream);
  return state().timeline.issue(
      {}, is_legacy(stream) ? predecessors_in(stream) : std::vector{stream.last});
}

// Events would let a capture fork into other streams, which is not simulated.
CUstream_st& uncaptured_stream_at(CUstream handle) {
  CUstream_st& stream = stream_at(handle);
  require(!stream.capture, CUDA_ERROR_NOT_SUPPORTED);
  return stream;
}

}  // namespace

CUstream_st& stream_at(CUstream handle) {
  if (handle == nullptr || handle == CU_STREAM_LEGACY) return current_context().legacy;
  for (CUctx_st& context : state().contexts) {
    for (CUstream_st& stream : context.streams) {
      if (&stream != handle || stream.destroyed) continue;
      require_no_fault(context);
      return stream;
    }
  }
  throw Failure{CUDA_ERROR_INVALID_HANDLE};
}

void enqueue(CUstream_st& stream, Work work, const OperationPtr& also_after) {
  if (stream.capture) {
    require(!stream.capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    stream.capture->graph.nodes.push_back(std::move(work));
    return;
  }
  std::vector<OperationPtr> earlier = predecessors_in(stream);
  earlier.push_back(also_after);
  stream.last = state().timeline.issue(std::move(work), std::move(earlier));
}

void wait_for_launch(CUstream_st& stream) {
  if (stream.capture) return;
  wait_until_complete(end_of(stream));
  require_no_fault(*stream.context);
}

void synchronize(CUctx_st& context) {
  std::vector<OperationPtr> all{context.legacy.last};
  for (const CUstream_st& stream : context.streams) all.push_back(stream.last);
  wait_until_complete(state().timeline.issue({}, std::move(all)));
  require_no_fault(context);
}

}  // namespace warptune::simulated

using namespace warptune::simulated;

CUresult cuCtxSynchronize() {
  return call([] {
    CUctx_st& context = current_context();
    for (CUstream_st& stream : context.streams) require_no_capture(stream);
    synchronize(context);
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return call([&] {
    CUctx_st& context = current_context();
    context.streams.push_back({&context, (flags & CU_STREAM_NON_BLOCKING) == 0});
    *stream = &context.streams.back();
  });
}

CUresult cuStreamDestroy(CUstream handle) {
  return call([&] {
    CUstream_st& stream = stream_at(handle);
    require(!is_legacy(stream), CUDA_ERROR_INVALID_HANDLE);
    stream.destroyed = true;
    stream.capture.reset();
    stream.context->streams.remove_if([](const CUstream_st& other) {
      return other.destroyed && state().timeline.is_complete(other.last);
    });
  });
}

CUresult cuStreamSynchronize(CUstream handle) {
  return call([&] {
    CUstream_st& stream = stream_at(handle);
    const CUctx_st& context = *stream.context;
    const OperationPtr end = end_of(stream);
    require_no_strict_capture();
    wait_until_complete(end);
    require_no_fault(context);
  });
}

CUresult cuStreamQuery(CUstream stream) {
  return call([&] {
    require(state().timeline.is_complete(end_of(stream_at(stream))), CUDA_ERROR_NOT_READY);
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return call([&] { enqueue(uncaptured_stream_at(stream), {}, state().events.at(event).record); });
}

CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value,
                             unsigned flags) {
  return call([&] {
    require(flags == CU_STREAM_WAIT_VALUE_GEQ, CUDA_ERROR_NOT_SUPPORTED);
    const auto is_reached = [word = std::bit_cast<std::uint32_t*>(address), value] {
      return static_cast<std::int32_t>(std::atomic_ref(*word).load() - value) >= 0;
    };
    enqueue(stream_at(stream), {.may_start = is_reached});
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return call([&] {
    current_context();
    *event = state().events.add({.has_timing = (flags & CU_EVENT_DISABLE_TIMING) == 0});
  });
}

CUresult cuEventDestroy(CUevent event) {
  return call([&] { state().events.remove(event); });
}

CUresult cuEventRecord(CUevent handle, CUstream stream_handle) {
  return call([&] {
    CUevent_st& event = state().events.at(handle);
    CUstream_st& stream = uncaptured_stream_at(stream_handle);
    enqueue(stream, {});
    event.record = stream.last;
  });
}

CUresult cuEventQuery(CUevent event) {
  return call([&] {
    require(state().timeline.is_complete(state().events.at(event).record), CUDA_ERROR_NOT_READY);
  });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
  return call([&] {
    const auto time_of = [](CUevent handle) {
      const CUevent_st& event = state().events.at(handle);
      require(event.has_timing && event.record, CUDA_ERROR_INVALID_HANDLE);
      require(state().timeline.is_complete(event.record), CUDA_ERROR_NOT_READY);
      return *event.record->end;
    };
    *milliseconds = static_cast<float>((time_of(stop) - time_of(start)) / 1e3);
  });
}
