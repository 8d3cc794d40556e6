package dev.millrace.cluster.wire;

import dev.millrace.cluster.rpc.Rpc;
import dev.millrace.proto.cluster.CloseContextRequest;
import dev.millrace.proto.cluster.CloseContextResponse;
import dev.millrace.proto.cluster.CreateContextRequest;
import dev.millrace.proto.cluster.CreateContextResponse;
import dev.millrace.proto.cluster.EnqueueRequest;
import dev.millrace.proto.cluster.EnqueueResponse;
import dev.millrace.proto.cluster.KeepAliveRequest;
import dev.millrace.proto.cluster.KeepAliveResponse;
import dev.millrace.proto.cluster.RunComponentFunctionRequest;
import dev.millrace.proto.cluster.RunComponentFunctionResponse;
import dev.millrace.proto.cluster.UpdateContextRequest;
import dev.millrace.proto.cluster.UpdateContextResponse;
import dev.millrace.proto.cluster.WaitQueueDoneRequest;
import dev.millrace.proto.cluster.WaitQueueDoneResponse;

/** The methods of {@code tensorflow.eager.EagerService}. */
public final class EagerMethods {
  /** The id of an op whose outputs come back in the answer, and are not stored. */
  public static final long NO_OP_ID = -1;

  private static final String SERVICE = "tensorflow.eager.EagerService/";

  public static final Rpc<CreateContextRequest, CreateContextResponse> CREATE_CONTEXT =
      Rpc.unary(
          SERVICE + "CreateContext", CreateContextRequest.parser(), CreateContextResponse.parser());
  public static final Rpc<UpdateContextRequest, UpdateContextResponse> UPDATE_CONTEXT =
      Rpc.unary(
          SERVICE + "UpdateContext", UpdateContextRequest.parser(), UpdateContextResponse.parser());
  public static final Rpc<EnqueueRequest, EnqueueResponse> ENQUEUE =
      Rpc.unary(SERVICE + "Enqueue", EnqueueRequest.parser(), EnqueueResponse.parser());
  public static final Rpc<EnqueueRequest, EnqueueResponse> STREAMING_ENQUEUE =
      Rpc.streaming(
          SERVICE + "StreamingEnqueue", EnqueueRequest.parser(), EnqueueResponse.parser());
  public static final Rpc<WaitQueueDoneRequest, WaitQueueDoneResponse> WAIT_QUEUE_DONE =
      Rpc.unary(
          SERVICE + "WaitQueueDone", WaitQueueDoneRequest.parser(), WaitQueueDoneResponse.parser());
  public static final Rpc<RunComponentFunctionRequest, RunComponentFunctionResponse>
      RUN_COMPONENT_FUNCTION =
          Rpc.unary(
              SERVICE + "RunComponentFunction",
              RunComponentFunctionRequest.parser(),
              RunComponentFunctionResponse.parser());
  public static final Rpc<KeepAliveRequest, KeepAliveResponse> KEEP_ALIVE =
      Rpc.unary(SERVICE + "KeepAlive", KeepAliveRequest.parser(), KeepAliveResponse.parser());
  public static final Rpc<CloseContextRequest, CloseContextResponse> CLOSE_CONTEXT =
      Rpc.unary(
          SERVICE + "CloseContext", CloseContextRequest.parser(), CloseContextResponse.parser());

  private EagerMethods() {}
}
