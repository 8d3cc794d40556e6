package dev.millrace.model;

import static dev.millrace.model.GraphText.FLOAT;
import static dev.millrace.model.GraphText.ONE;
import static dev.millrace.model.GraphText.calling;
import static dev.millrace.model.GraphText.constant;
import static dev.millrace.model.GraphText.function;
import static dev.millrace.model.GraphText.identity;
import static dev.millrace.model.GraphText.node;
import static dev.millrace.model.GraphText.repeat;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.StatusCode.CANCELLED;
import static dev.millrace.types.StatusCode.DATA_LOSS;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static dev.millrace.types.StatusCode.RESOURCE_EXHAUSTED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Graph;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.autodiff.GradientTape;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Graphs that are past a limit, or malformed in a way that once got past the checks. */
class HostileGraphTest {
  private static final String RECURSIVE =
      calling("", function("f0", "", node("a", "f0", "input: 'x'"), "a:y:0"));

  @TempDir Path folder;

  private Path write(String graph) throws IOException {
    return Files.writeString(folder.resolve("graph.pbtxt"), graph);
  }

  private Tensor run(String graph) throws IOException {
    return FrozenGraph.load(write(graph)).function("y").call(Map.of()).get("y");
  }

  private void assertRefused(StatusCode code, String words, String graph) {
    assertFails(code, () -> run(graph)).hasMessageContaining(words);
  }

  private static String loop(String functions) {
    return ONE
        + node(
            "y",
            "While",
            "input: 'x' attr { key: 'T' value { list { type: DT_FLOAT } } } attr { key: 'cond' value { func { name: 'always' } } } attr { key: 'body' value { func { name: 'body' } } }")
        + "library { "
        + identity("always")
        + functions
        + " }";
  }

  @Test
  void messagesNestOnlySoDeep() {
    for (String field : new String[] {"args", "unknown"}) {
      assertRefused(
          DATA_LOSS,
          "cannot be parsed",
          node(
              "y",
              "NoOp",
              "experimental_type {" + (field + " {").repeat(20_000) + "}".repeat(20_001)));
    }
  }

  @Test
  void aShapeHasAtMost254Dimensions() throws IOException {
    String dim = "dim { size: 1 }";
    assertThat(
            run(constant("y", "DT_FLOAT", "tensor_shape {" + dim.repeat(254) + "}")).shape().rank())
        .isEqualTo(254);
    assertRefused(
        INVALID_ARGUMENT,
        "the limit is 254",
        constant("y", "DT_FLOAT", "tensor_shape {" + dim.repeat(255) + "}"));
  }

  @Test
  void callsThatDoubleAreRefusedBeforeTheyAreExpanded() throws IOException {
    assertThat(run(GraphText.doubling(6)).toFloat()).isEqualTo(1);
    assertRefused(RESOURCE_EXHAUSTED, "call", GraphText.doubling(60));
  }

  @Test
  void callsNestOnlySoDeep() throws IOException {
    assertThat(run(nested(200)).toFloat()).isEqualTo(1);
    assertRefused(RESOURCE_EXHAUSTED, "nest more than 256", nested(300));
    assertRefused(RESOURCE_EXHAUSTED, "nest more than 256", RECURSIVE);
  }

  private static String nested(int depth) {
    return calling(
        "",
        repeat(depth, i -> function("f" + i, "", node("a", "f" + (i + 1), "input: 'x'"), "a:y:0"))
            + identity("f" + depth));
  }

  @Test
  void recursionIsRefusedUnderATapeToo() throws IOException {
    ModelFunction function =
        FrozenGraph.load(write(RECURSIVE)).function(List.of("x"), List.of("y"));
    assertFails(
        RESOURCE_EXHAUSTED, () -> new GradientTape().record(() -> function.call(Tf.tensor(1f))));
  }

  @Test
  void functionsThatAllCallEachOtherAreNotInlinedAlongEveryPath() {
    String calls =
        repeat(
            12,
            j -> node("a" + j, "f" + j, j == 0 ? "input: 'x'" : "input: 'a" + (j - 1) + ":y:0'"));
    assertRefused(
        RESOURCE_EXHAUSTED,
        "nest more than 256",
        calling("", repeat(12, i -> function("f" + i, "", calls, "a11:y:0"))));
  }

  @Test
  void aFunctionCannotCallItselfWithEverLargerAttributes() {
    String wrapped =
        "attr { key: 'g' value { func { name: 'w' attr { key: 'g' value { placeholder: 'g' } } } } }";
    assertRefused(
        RESOURCE_EXHAUSTED,
        "more than 100 other functions",
        calling(
            "attr { key: 'g' value { func { name: 'w' } } }",
            function(
                "f0",
                "attr { name: 'g' type: 'func' }",
                node("a", "f0", "input: 'x' " + wrapped),
                "a:y:0")));
  }

  @Test
  void aCycleInALoopsBodyIsRefused() {
    String cycle =
        node("a", "Identity", "input: 'b:output:0' " + FLOAT)
            + node("b", "Identity", "input: 'a:output:0' " + FLOAT);
    assertRefused(INVALID_ARGUMENT, "cycle", loop(function("body", "", cycle, "a:output:0")));
  }

  @Test
  void anInterruptEndsAnEndlessLoop() throws IOException {
    ModelFunction endless = FrozenGraph.load(write(loop(identity("body")))).function("y");
    Thread.currentThread().interrupt();
    try {
      assertFails(CANCELLED, () -> endless.call(Map.of()));
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
  }

  @Test
  void theCompilersOwnOpsAreNotForFiles() throws IOException {
    Path file = write(ONE + node("y", "_FusedElementwise", "input: 'x'"));
    assertFails(NOT_FOUND, () -> Graph.read(file));
    assertFails(NOT_FOUND, () -> FrozenGraph.load(file).function("y").call(Map.of()));
  }

  @Test
  void aWrongCountOfInputsIsNotSpeltOut() {
    assertRefused(
        INVALID_ARGUMENT,
        "expects 1000000 inputs, but got 1.",
        ONE + node("y", "AddN", "input: 'x' attr { key: 'N' value { i: 1000000 } } " + FLOAT));
  }
}
