package dev.millrace.cluster.data;

import dev.millrace.cluster.rpc.Rpc;
import dev.millrace.proto.service.GetElementRequest;
import dev.millrace.proto.service.GetElementResponse;
import dev.millrace.proto.service.GetSnapshotTaskProgressesRequest;
import dev.millrace.proto.service.GetSnapshotTaskProgressesResponse;
import dev.millrace.proto.service.GetWorkerTasksRequest;
import dev.millrace.proto.service.GetWorkerTasksResponse;
import dev.millrace.proto.service.ProcessTaskRequest;
import dev.millrace.proto.service.ProcessTaskResponse;

/** The methods of {@code tensorflow.data.WorkerService}. */
public final class DataWorkerMethods {
  private static final String SERVICE = "tensorflow.data.WorkerService/";

  public static final Rpc<ProcessTaskRequest, ProcessTaskResponse> PROCESS_TASK =
      Rpc.unary(SERVICE + "ProcessTask", ProcessTaskRequest.parser(), ProcessTaskResponse.parser());
  public static final Rpc<GetElementRequest, GetElementResponse> GET_ELEMENT =
      Rpc.unary(SERVICE + "GetElement", GetElementRequest.parser(), GetElementResponse.parser());
  public static final Rpc<GetWorkerTasksRequest, GetWorkerTasksResponse> GET_WORKER_TASKS =
      Rpc.unary(
          SERVICE + "GetWorkerTasks",
          GetWorkerTasksRequest.parser(),
          GetWorkerTasksResponse.parser());
  public static final Rpc<GetSnapshotTaskProgressesRequest, GetSnapshotTaskProgressesResponse>
      GET_SNAPSHOT_TASK_PROGRESSES =
          Rpc.unary(
              SERVICE + "GetSnapshotTaskProgresses",
              GetSnapshotTaskProgressesRequest.parser(),
              GetSnapshotTaskProgressesResponse.parser());

  private DataWorkerMethods() {}
}
