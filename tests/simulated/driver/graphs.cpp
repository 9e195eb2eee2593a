// Stream capture and its rules, and graphs. A graph is the work of one stream, in order.

#include "tests/simulated/driver/state.hpp"

namespace warptune::simulated {
namespace {

template <typename Predicate>
bool invalidate_captures(CUctx_st& context, Predicate conflicts) {
  bool any = false;
  for (CUstream_st& stream : context.streams) {
    if (stream.capture && conflicts(stream)) any = stream.capture->invalidated = true;
  }
  return any;
}

bool forbids_unsafe_calls(const CUstream_st& stream) {
  const CUstream_st::Capture& capture = *stream.capture;
  return capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL ||
         (capture.mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL &&
          capture.thread == std::this_thread::get_id());
}

}  // namespace

void require_no_capture(CUstream_st& stream) {
  if (!stream.capture) return;
  stream.capture->invalidated = true;
  throw Failure{CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED};
}

void require_no_blocking_capture(CUctx_st& context) {
  require(!invalidate_captures(context, [](const CUstream_st& stream) { return stream.blocking; }),
          CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
}

void require_no_strict_capture() {
  for (CUctx_st& context : state().contexts) {
    require(!invalidate_captures(context, forbids_unsafe_calls),
            CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  }
}

}  // namespace warptune::simulated

using namespace warptune::simulated;

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
  return call([&] {
    CUstream_st& stream = stream_at(handle);
    require(&stream != &stream.context->legacy, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    require(!stream.capture, CUDA_ERROR_ILLEGAL_STATE);
    stream.capture = CUstream_st::Capture{mode, std::this_thread::get_id()};
  });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph* graph) {
  return call([&] {
    *graph = nullptr;
    CUstream_st& stream = stream_at(handle);
    require(stream.capture.has_value(), CUDA_ERROR_ILLEGAL_STATE);
    CUstream_st::Capture capture = std::move(*stream.capture);
    stream.capture.reset();
    require(!capture.invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    *graph = state().graphs.add(std::move(capture.graph));
  });
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus* status) {
  return call([&] {
    const CUstream_st& stream = stream_at(handle);
    if (&stream == &stream.context->legacy) {
      for (const CUstream_st& other : stream.context->streams) {
        require(!other.blocking || !other.capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
      }
    }
    *status = !stream.capture               ? CU_STREAM_CAPTURE_STATUS_NONE
              : stream.capture->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                            : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long /*flags*/) {
  return call([&] {
    current_context();
    *executable = state().executables.add({state().graphs.at(graph)});
  });
}

CUresult cuGraphUpload(CUgraphExec executable, CUstream stream) {
  return call([&] {
    state().executables.at(executable);
    require_no_capture(stream_at(stream));
  });
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream_handle) {
  return call([&] {
    CUgraphExec_st& executable = state().executables.at(handle);
    CUstream_st& stream = stream_at(stream_handle);
    require_no_capture(stream);
    enqueue(stream, {.fixed_us = state().script.launch_us}, executable.last_run);
    for (const Work& node : executable.nodes) enqueue(stream, node);
    executable.last_run = stream.last;
    if (state().script.blocking) wait_for_launch(stream);
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return call([&] { state().graphs.remove(graph); });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return call([&] { state().executables.remove(executable); });
}
