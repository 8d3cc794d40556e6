package dev.millrace.cli.serve;

import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.STRING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ConcreteFunction;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.cluster.rpc.Statuses;
import dev.millrace.model.SavedModel;
import dev.millrace.proto.PredictRequest;
import dev.millrace.proto.serve.PredictResponse;
import dev.millrace.shaded.protobuf.Message;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

/** A server on loopback and a gRPC client, for a model "m" whose version N multiplies by N + 1. */
@Timeout(60)
abstract class ServerFixture {
  static final String PREDICT = "tensorflow.serving.PredictionService/Predict";
  static final String ONE = "dtype: DT_FLOAT tensor_shape { dim { size: 1 } } float_val: 1";

  private static final MethodDescriptor.Marshaller<byte[]> BYTES =
      new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(byte[] value) {
          return new ByteArrayInputStream(value);
        }

        @Override
        public byte[] parse(InputStream in) {
          try {
            return in.readAllBytes();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        }
      };

  @TempDir Path folder;
  Path base;
  int port;
  ModelServer server;
  ManagedChannel channel;

  @BeforeEach
  void saveModel() {
    LogLines.install(new PrintWriter(Writer.nullWriter()));
    base = folder.resolve("m");
    SavedModel.save(base.resolve("1"), times(2));
    TensorSpec floats = TensorSpec.of("x", FLOAT32, -1);
    TensorSpec examples = TensorSpec.of("inputs", STRING, -1);
    SavedModel.save(
        base.resolve("2"),
        Map.of(
            "serving_default",
            times(3),
            "both",
            Tf.function((Tensor x) -> Map.of("twice", x.mul(2), "negative", x.less(0)))
                .trace(floats),
            "endless",
            Tf.function((Tensor x) ->
                    Map.of("y", Tf.whileLoop(x, t -> t.reduceSum().greater(0), t -> t.add(1))))
                .trace(floats),
            "label",
            Tf.function((Tensor s) -> Map.of("classes", s.reshape(-1, 1))).trace(examples),
            "length",
            Tf.function((Tensor s) -> Map.of("outputs", Raw.stringLength(s).cast(FLOAT32)))
                .trace(examples)));
  }

  static ConcreteFunction<?> times(int factor) {
    return Tf.function((Tensor x) -> Map.of("y", x.mul(factor)))
        .trace(TensorSpec.of("x", FLOAT32, -1));
  }

  void start(String... more) throws IOException {
    try (var probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = probe.getLocalPort();
    }
    var words = new ArrayList<>(List.of(more));
    words.addAll(
        List.of(
            "--port=" + port,
            "--model_name=m",
            "--model_base_path=" + base,
            "--enable_model_warmup=false"));
    var flags = CommandLine.populateCommand(new ServerFlags(), words.toArray(String[]::new));
    server = new ModelServer(flags, SavedModel.loader(), _ -> {});
    channel =
        Grpc.newChannelBuilder("127.0.0.1:" + port, InsecureChannelCredentials.create()).build();
  }

  @AfterEach
  void stop() {
    if (server != null) {
      channel.shutdownNow();
      server.close();
    }
  }

  static <B extends Message.Builder> B parse(String text, B message) {
    return ConfigFiles.parse("test", text, message);
  }

  static PredictRequest.Builder prediction(String spec, String tensor) {
    return parse(
        "model_spec { " + spec + " } inputs { key: 'x' value { " + tensor + " } }",
        PredictRequest.newBuilder());
  }

  /** Returns what the model makes of 1. */
  float factor(String spec) throws IOException {
    return predict(prediction(spec, ONE)).getOutputsOrThrow("y").getFloatVal(0);
  }

  PredictResponse predict(PredictRequest.Builder request) throws IOException {
    return PredictResponse.parseFrom(send(PREDICT, request).join());
  }

  CompletableFuture<byte[]> send(String method, Message.Builder request) {
    return send(method, CallOptions.DEFAULT, request.build().toByteArray());
  }

  /** Starts a call. With no request, it is left open. */
  CompletableFuture<byte[]> send(String method, CallOptions options, byte[]... requests) {
    ClientCall<byte[], byte[]> call =
        channel.newCall(
            MethodDescriptor.newBuilder(BYTES, BYTES)
                .setFullMethodName(method)
                .setType(MethodDescriptor.MethodType.CLIENT_STREAMING)
                .build(),
            options);
    var result = new CompletableFuture<byte[]>();
    call.start(
        new ClientCall.Listener<>() {
          private byte[] answer;

          @Override
          public void onMessage(byte[] message) {
            answer = message;
          }

          @Override
          public void onClose(Status status, Metadata trailers) {
            var _ =
                status.isOk()
                    ? result.complete(answer)
                    : result.completeExceptionally(Statuses.decode(status));
          }
        },
        new Metadata());
    call.request(1);
    for (byte[] request : requests) {
      call.sendMessage(request);
    }
    if (requests.length > 0) {
      call.halfClose();
    }
    return result;
  }

  static void assertFails(CompletableFuture<byte[]> call, StatusCode code, String words) {
    assertThat(call.handle((_, failure) -> failure).join())
        .hasMessageContaining(words)
        .isInstanceOfSatisfying(MillraceException.class, e -> assertThat(e.code()).isEqualTo(code));
  }
}
