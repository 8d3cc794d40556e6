package dev.millrace.runtime.events;

import static dev.millrace.types.DType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.model.SavedModel;
import dev.millrace.types.MillraceException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SpanTest {
  private static final String LOAD = "dev.millrace.ModelLoad";
  private static final String COMPILATION = "dev.millrace.Compilation";

  @TempDir Path folder;

  @Test
  void loadsAndCompilationsAreRecorded() throws IOException {
    Path model = folder.resolve("model");
    Path missing = folder.resolve("missing");
    Path file = folder.resolve("recording.jfr");
    SavedModel.save(
        model, Tf.function((Tensor x) -> x.exp()).trace(TensorSpec.of("x", FLOAT32, -1, 3)));
    try (var recording = new Recording()) {
      recording.enable(LOAD);
      recording.enable(COMPILATION);
      recording.start();
      var _ = SavedModel.load(model).call(Tf.zeros(7, 3));
      assertThatThrownBy(() -> SavedModel.load(missing)).isInstanceOf(MillraceException.class);
      recording.stop();
      recording.dump(file);
    }
    assertThat(events(file, LOAD))
        .extracting(event -> event.getString("path"), event -> event.getBoolean("failed"))
        .containsExactlyInAnyOrder(tuple(model.toString(), false), tuple(missing.toString(), true));
    assertThat(events(file, COMPILATION))
        .allMatch(event -> event.getInt("nodes") > 0 && !event.getBoolean("failed"))
        .allMatch(event -> event.getEventType().getCategoryNames().equals(List.of("Millrace")))
        .extracting(event -> event.getString("stage"), event -> event.getString("inputShapes"))
        .contains(tuple("general", ""), tuple("specialized", "[[7, 3]]"));
  }

  private static List<RecordedEvent> events(Path file, String name) throws IOException {
    return RecordingFile.readAllEvents(file).stream()
        .filter(event -> event.getEventType().getName().equals(name))
        .filter(event -> event.getThread().getJavaThreadId() == Thread.currentThread().threadId())
        .toList();
  }
}
