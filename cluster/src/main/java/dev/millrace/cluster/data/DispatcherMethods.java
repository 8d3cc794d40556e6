package dev.millrace.cluster.data;

import dev.millrace.cluster.rpc.Rpc;
import dev.millrace.proto.service.ClientHeartbeatRequest;
import dev.millrace.proto.service.ClientHeartbeatResponse;
import dev.millrace.proto.service.DisableCompressionAtRuntimeRequest;
import dev.millrace.proto.service.DisableCompressionAtRuntimeResponse;
import dev.millrace.proto.service.GetDataServiceConfigRequest;
import dev.millrace.proto.service.GetDataServiceConfigResponse;
import dev.millrace.proto.service.GetDataServiceMetadataRequest;
import dev.millrace.proto.service.GetDataServiceMetadataResponse;
import dev.millrace.proto.service.GetDatasetDefRequest;
import dev.millrace.proto.service.GetDatasetDefResponse;
import dev.millrace.proto.service.GetOrCreateIterationRequest;
import dev.millrace.proto.service.GetOrCreateIterationResponse;
import dev.millrace.proto.service.GetOrCreateJobRequest;
import dev.millrace.proto.service.GetOrCreateJobResponse;
import dev.millrace.proto.service.GetOrRegisterDatasetRequest;
import dev.millrace.proto.service.GetOrRegisterDatasetResponse;
import dev.millrace.proto.service.GetSnapshotSplitRequest;
import dev.millrace.proto.service.GetSnapshotSplitResponse;
import dev.millrace.proto.service.GetSnapshotStreamsRequest;
import dev.millrace.proto.service.GetSnapshotStreamsResponse;
import dev.millrace.proto.service.GetSplitRequest;
import dev.millrace.proto.service.GetSplitResponse;
import dev.millrace.proto.service.GetVersionRequest;
import dev.millrace.proto.service.GetVersionResponse;
import dev.millrace.proto.service.GetWorkersRequest;
import dev.millrace.proto.service.GetWorkersResponse;
import dev.millrace.proto.service.ReleaseIterationClientRequest;
import dev.millrace.proto.service.ReleaseIterationClientResponse;
import dev.millrace.proto.service.SnapshotRequest;
import dev.millrace.proto.service.SnapshotResponse;
import dev.millrace.proto.service.WorkerHeartbeatRequest;
import dev.millrace.proto.service.WorkerHeartbeatResponse;
import dev.millrace.proto.service.WorkerUpdateRequest;
import dev.millrace.proto.service.WorkerUpdateResponse;

/** The methods of {@code tensorflow.data.DispatcherService}. */
public final class DispatcherMethods {
  /** The version of the protocol, which peers must share. */
  public static final int VERSION = 9;

  private static final String SERVICE = "tensorflow.data.DispatcherService/";

  public static final Rpc<GetVersionRequest, GetVersionResponse> GET_VERSION =
      Rpc.unary(SERVICE + "GetVersion", GetVersionRequest.parser(), GetVersionResponse.parser());
  public static final Rpc<WorkerHeartbeatRequest, WorkerHeartbeatResponse> WORKER_HEARTBEAT =
      Rpc.unary(
          SERVICE + "WorkerHeartbeat",
          WorkerHeartbeatRequest.parser(),
          WorkerHeartbeatResponse.parser());
  public static final Rpc<WorkerUpdateRequest, WorkerUpdateResponse> WORKER_UPDATE =
      Rpc.unary(
          SERVICE + "WorkerUpdate", WorkerUpdateRequest.parser(), WorkerUpdateResponse.parser());
  public static final Rpc<GetDatasetDefRequest, GetDatasetDefResponse> GET_DATASET_DEF =
      Rpc.unary(
          SERVICE + "GetDatasetDef", GetDatasetDefRequest.parser(), GetDatasetDefResponse.parser());
  public static final Rpc<GetSplitRequest, GetSplitResponse> GET_SPLIT =
      Rpc.unary(SERVICE + "GetSplit", GetSplitRequest.parser(), GetSplitResponse.parser());
  public static final Rpc<GetOrRegisterDatasetRequest, GetOrRegisterDatasetResponse>
      GET_OR_REGISTER_DATASET =
          Rpc.unary(
              SERVICE + "GetOrRegisterDataset",
              GetOrRegisterDatasetRequest.parser(),
              GetOrRegisterDatasetResponse.parser());
  public static final Rpc<GetDataServiceMetadataRequest, GetDataServiceMetadataResponse>
      GET_DATA_SERVICE_METADATA =
          Rpc.unary(
              SERVICE + "GetDataServiceMetadata",
              GetDataServiceMetadataRequest.parser(),
              GetDataServiceMetadataResponse.parser());
  public static final Rpc<GetDataServiceConfigRequest, GetDataServiceConfigResponse>
      GET_DATA_SERVICE_CONFIG =
          Rpc.unary(
              SERVICE + "GetDataServiceConfig",
              GetDataServiceConfigRequest.parser(),
              GetDataServiceConfigResponse.parser());
  public static final Rpc<DisableCompressionAtRuntimeRequest, DisableCompressionAtRuntimeResponse>
      DISABLE_COMPRESSION_AT_RUNTIME =
          Rpc.unary(
              SERVICE + "DisableCompressionAtRuntime",
              DisableCompressionAtRuntimeRequest.parser(),
              DisableCompressionAtRuntimeResponse.parser());
  public static final Rpc<GetOrCreateJobRequest, GetOrCreateJobResponse> GET_OR_CREATE_JOB =
      Rpc.unary(
          SERVICE + "GetOrCreateJob",
          GetOrCreateJobRequest.parser(),
          GetOrCreateJobResponse.parser());
  public static final Rpc<GetOrCreateIterationRequest, GetOrCreateIterationResponse>
      GET_OR_CREATE_ITERATION =
          Rpc.unary(
              SERVICE + "GetOrCreateIteration",
              GetOrCreateIterationRequest.parser(),
              GetOrCreateIterationResponse.parser());
  public static final Rpc<ReleaseIterationClientRequest, ReleaseIterationClientResponse>
      RELEASE_ITERATION_CLIENT =
          Rpc.unary(
              SERVICE + "ReleaseIterationClient",
              ReleaseIterationClientRequest.parser(),
              ReleaseIterationClientResponse.parser());
  public static final Rpc<ClientHeartbeatRequest, ClientHeartbeatResponse> CLIENT_HEARTBEAT =
      Rpc.unary(
          SERVICE + "ClientHeartbeat",
          ClientHeartbeatRequest.parser(),
          ClientHeartbeatResponse.parser());
  public static final Rpc<GetWorkersRequest, GetWorkersResponse> GET_WORKERS =
      Rpc.unary(SERVICE + "GetWorkers", GetWorkersRequest.parser(), GetWorkersResponse.parser());
  public static final Rpc<SnapshotRequest, SnapshotResponse> SNAPSHOT =
      Rpc.unary(SERVICE + "Snapshot", SnapshotRequest.parser(), SnapshotResponse.parser());
  public static final Rpc<GetSnapshotSplitRequest, GetSnapshotSplitResponse> GET_SNAPSHOT_SPLIT =
      Rpc.unary(
          SERVICE + "GetSnapshotSplit",
          GetSnapshotSplitRequest.parser(),
          GetSnapshotSplitResponse.parser());
  public static final Rpc<GetSnapshotStreamsRequest, GetSnapshotStreamsResponse>
      GET_SNAPSHOT_STREAMS =
          Rpc.unary(
              SERVICE + "GetSnapshotStreams",
              GetSnapshotStreamsRequest.parser(),
              GetSnapshotStreamsResponse.parser());

  private DispatcherMethods() {}
}
