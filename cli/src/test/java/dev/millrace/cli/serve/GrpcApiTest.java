package dev.millrace.cli.serve;

import static dev.millrace.types.StatusCode.DEADLINE_EXCEEDED;
import static dev.millrace.types.StatusCode.FAILED_PRECONDITION;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static dev.millrace.types.StatusCode.RESOURCE_EXHAUSTED;
import static dev.millrace.types.StatusCode.UNAVAILABLE;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.ExampleRequest;
import dev.millrace.proto.MultiInferenceRequest;
import dev.millrace.proto.TensorProto;
import dev.millrace.proto.serve.ClassificationResponse;
import dev.millrace.proto.serve.GetModelMetadataRequest;
import dev.millrace.proto.serve.GetModelMetadataResponse;
import dev.millrace.proto.serve.MultiInferenceResponse;
import dev.millrace.shaded.protobuf.ByteString;
import io.grpc.CallOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Collections;
import org.junit.jupiter.api.Test;

class GrpcApiTest extends ServerFixture {
  private static final String SERVICE = "tensorflow.serving.PredictionService/";
  private static final String EXAMPLES =
      "input { example_list_with_context { examples: 'a' examples: 'bc' context: '>' } }";

  @Test
  void predictsInTypedFieldsAndNamesTheVersion() throws IOException {
    start();
    var both = prediction("name: 'm' signature_name: 'both'", ONE);
    var answer = predict(both);
    assertThat(answer.getModelSpec().getVersion().getValue()).isEqualTo(2);
    assertThat(answer.getOutputsOrThrow("twice").getFloatValList()).containsExactly(2f);
    assertThat(answer.getOutputsOrThrow("negative").getBoolValList()).containsExactly(false);
    assertThat(predict(both.addOutputFilter("twice")).getOutputsMap()).containsOnlyKeys("twice");
    assertFails(send(PREDICT, both.addOutputFilter("twice")), INVALID_ARGUMENT, "duplicate output");
  }

  @Test
  void answersAsContentIfAsked() throws IOException {
    start("--enable_serialization_as_tensor_content");
    TensorProto y = predict(prediction("name: 'm'", ONE)).getOutputsOrThrow("y");
    assertThat(y.getTensorContent().toByteArray()).containsExactly(0, 0, 0x40, 0x40);
  }

  @Test
  void refusesWithTensorFlowServingsCodes() throws IOException {
    start();
    assertFails(send(PREDICT, prediction("", ONE)), INVALID_ARGUMENT, "Missing ModelSpec");
    assertFails(send(PREDICT, prediction("name: 'n'", ONE)), NOT_FOUND, "Latest(n)");
    assertFails(
        send(PREDICT, prediction("name: 'm' version { value: 1 }", ONE)),
        NOT_FOUND,
        "Specific(m, 1)");
    assertFails(
        send(PREDICT, prediction("name: 'm' version_label: 'a'", ONE)),
        INVALID_ARGUMENT,
        "Unrecognized");
    assertFails(
        send(PREDICT, prediction("name: 'm' signature_name: 'a'", ONE)),
        FAILED_PRECONDITION,
        "key \"a\" not found");
    assertFails(
        send(PREDICT, prediction("name: 'm'", ONE).clearInputs()),
        INVALID_ARGUMENT,
        "Missing but required: {x}");
    assertFails(
        send(PREDICT, prediction("name: 'm'", "dtype: DT_INT32")),
        INVALID_ARGUMENT,
        "has dtype int32");
    assertFails(
        send(PREDICT, CallOptions.DEFAULT, new byte[] {10, 9, 1}),
        INVALID_ARGUMENT,
        "not a PredictRequest");
  }

  @Test
  void classifiesAndRegressesWithTheContextInEachExample() throws IOException {
    start();
    var request =
        parse(
            "model_spec { name: 'm' signature_name: 'label' }" + EXAMPLES,
            ExampleRequest.newBuilder());
    assertThat(
            ClassificationResponse.parseFrom(send(SERVICE + "Classify", request).join())
                .getResult()
                .getClassificationsList())
        .extracting(row -> row.getClasses(0).getLabel().toStringUtf8())
        .containsExactly(">a", ">bc");
    assertFails(send(SERVICE + "Regress", request), INVALID_ARGUMENT, "No regression outputs");
    assertFails(send(SERVICE + "Classify", request.clearInput()), INVALID_ARGUMENT, "is empty");

    String task =
        "tasks { model_spec { name: 'm' signature_name: 'length' } method_name: 'tensorflow/serving/regress' }";
    var tasks = parse(task + EXAMPLES, MultiInferenceRequest.newBuilder());
    assertThat(
            MultiInferenceResponse.parseFrom(send(SERVICE + "MultiInference", tasks).join())
                .getResults(0)
                .getRegressionResult()
                .getRegressionsList())
        .extracting(row -> row.getValue())
        .containsExactly(2f, 3f);
    assertFails(
        send(SERVICE + "MultiInference", parse(task, tasks)), INVALID_ARGUMENT, "Duplicate");
  }

  @Test
  void checksMethodNamesIfAsked() throws IOException {
    start("--enable_signature_method_name_check=true");
    var request =
        parse(
            "model_spec { name: 'm' signature_name: 'label' }" + EXAMPLES,
            ExampleRequest.newBuilder());
    assertFails(
        send(SERVICE + "Classify", request), INVALID_ARGUMENT, "Was: tensorflow/serving/predict");
  }

  @Test
  void describesTheLoadedVersionAfterItsFileHasGone() throws IOException {
    start("--file_system_poll_wait_seconds=0");
    Files.delete(base.resolve("2/saved_model.pb"));
    var request =
        parse(
            "model_spec { name: 'm' } metadata_field: 'signature_def'",
            GetModelMetadataRequest.newBuilder());
    var answer =
        GetModelMetadataResponse.parseFrom(send(SERVICE + "GetModelMetadata", request).join());
    assertThat(answer.getMetadataOrThrow("signature_def").getValue().getSignatureDefMap())
        .containsKeys("serving_default", "label");
  }

  @Test
  void countsWhatARequestExpandsTo() throws IOException {
    start("--max-request-mb=2", "--max-request-memory-mb=8", "--max-rows=5000");
    String claimed = "dtype: DT_FLOAT tensor_shape { dim { size: %d } } float_val: 1";
    assertFails(
        send(PREDICT, prediction("name: 'm'", claimed.formatted(1L << 40))),
        RESOURCE_EXHAUSTED,
        "Once decoded");
    assertFails(
        send(PREDICT, prediction("name: 'm'", claimed.formatted(5001))),
        INVALID_ARGUMENT,
        "--max-rows");

    var tiny =
        TensorProto.newBuilder().addAllStringVal(Collections.nCopies(500_000, ByteString.EMPTY));
    assertFails(
        send(PREDICT, prediction("name: 'm'", ONE).putInputs("x", tiny.build())),
        RESOURCE_EXHAUSTED,
        "Once decoded");

    var shared =
        parse("model_spec { name: 'm' signature_name: 'label' }", ExampleRequest.newBuilder());
    shared
        .getInputBuilder()
        .getExampleListWithContextBuilder()
        .setContext(ByteString.copyFrom(new byte[100_000]))
        .addAllExamples(Collections.nCopies(1000, ByteString.EMPTY));
    assertFails(send(SERVICE + "Classify", shared), RESOURCE_EXHAUSTED, "Once decoded");

    CallOptions gzip = CallOptions.DEFAULT.withCompression("gzip");
    assertFails(send(PREDICT, gzip, new byte[3 << 20]), RESOURCE_EXHAUSTED, "exceeds");
    assertFails(
        send(PREDICT, CallOptions.DEFAULT, new byte[3 << 20]), RESOURCE_EXHAUSTED, "exceeds");
    assertThat(send(PREDICT, gzip, prediction("name: 'm'", ONE).build().toByteArray()).join())
        .isNotEmpty();
  }

  @Test
  void refusesBytesBeyondTheBudgetAsTheyArrive() throws IOException {
    start("--max-request-mb=8", "--max-request-memory-mb=1");
    for (int i = 0; i < 3; i++) {
      assertFails(
          send(PREDICT, CallOptions.DEFAULT, new byte[4 << 20]),
          RESOURCE_EXHAUSTED,
          "--max-request-memory-mb");
      assertThat(factor("name: 'm'")).isEqualTo(3);
    }
  }

  @Test
  void cutsOffAClientThatSendsNothing() throws IOException {
    start("--transfer-timeout=1");
    assertFails(send(PREDICT, CallOptions.DEFAULT), DEADLINE_EXCEEDED, "did not arrive");
  }

  @Test
  void aDeadlineFreesTheOnlyThread() throws IOException {
    start("--tensorflow_inter_op_parallelism=1");
    assertThat(factor("name: 'm'")).isEqualTo(3);
    byte[] endless = prediction("name: 'm' signature_name: 'endless'", ONE).build().toByteArray();
    assertFails(
        send(PREDICT, CallOptions.DEFAULT.withDeadlineAfter(300, MILLISECONDS), endless),
        DEADLINE_EXCEEDED,
        "");
    assertThat(factor("name: 'm'")).isEqualTo(3);
  }

  @Test
  void aDrainEndsEvenIfACallDoesNot() throws IOException {
    start("--drain-timeout=1", "--tensorflow_inter_op_parallelism=2");
    var endless = send(PREDICT, prediction("name: 'm' signature_name: 'endless'", ONE));
    assertThat(factor("name: 'm'")).isEqualTo(3);
    server.close();
    assertThat(endless.handle((_, failure) -> failure).join()).isNotNull();
    assertFails(send(PREDICT, prediction("name: 'm'", ONE)), UNAVAILABLE, "");
  }
}
