package dev.millrace.cluster.wire;

import dev.millrace.cluster.rpc.Rpc;
import dev.millrace.proto.cluster.CompleteGroupRequest;
import dev.millrace.proto.cluster.CompleteGroupResponse;
import dev.millrace.proto.cluster.CompleteInstanceRequest;
import dev.millrace.proto.cluster.CompleteInstanceResponse;
import dev.millrace.proto.cluster.GetStatusRequest;
import dev.millrace.proto.cluster.GetStatusResponse;
import dev.millrace.proto.cluster.RecvBufRequest;
import dev.millrace.proto.cluster.RecvBufResponse;
import dev.millrace.proto.cluster.RecvTensorRequest;
import dev.millrace.proto.cluster.RecvTensorResponse;
import java.util.concurrent.ThreadLocalRandom;

/** The methods of {@code tensorflow.WorkerService} that eager execution uses. */
public final class WorkerMethods {
  private static final String SERVICE = "tensorflow.WorkerService/";

  public static final Rpc<GetStatusRequest, GetStatusResponse> GET_STATUS =
      Rpc.unary(SERVICE + "GetStatus", GetStatusRequest.parser(), GetStatusResponse.parser());
  public static final Rpc<RecvTensorRequest, RecvTensorResponse> RECV_TENSOR =
      Rpc.unary(SERVICE + "RecvTensor", RecvTensorRequest.parser(), RecvTensorResponse.parser());
  public static final Rpc<RecvBufRequest, RecvBufResponse> RECV_BUF =
      Rpc.unary(SERVICE + "RecvBuf", RecvBufRequest.parser(), RecvBufResponse.parser());
  public static final Rpc<CompleteGroupRequest, CompleteGroupResponse> COMPLETE_GROUP =
      Rpc.unary(
          SERVICE + "CompleteGroup", CompleteGroupRequest.parser(), CompleteGroupResponse.parser());
  public static final Rpc<CompleteInstanceRequest, CompleteInstanceResponse> COMPLETE_INSTANCE =
      Rpc.unary(
          SERVICE + "CompleteInstance",
          CompleteInstanceRequest.parser(),
          CompleteInstanceResponse.parser());

  private WorkerMethods() {}

  /** Returns an id for one request. TensorFlow refuses an id that it has seen, and ignores zero. */
  public static long newRequestId() {
    return ThreadLocalRandom.current().nextLong() | 1;
  }
}
