package dev.millrace.fs.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.data.Dataset;
import dev.millrace.data.DatasetIterator;
import dev.millrace.data.Element;
import dev.millrace.data.TfRecordWriter;
import dev.millrace.data.TfRecords;
import dev.millrace.fs.FileOps;
import dev.millrace.types.Compression;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Datasets that read and write files. */
public interface DatasetsContract extends Subject {
  List<Long> TEN = LongStream.range(0, 10).boxed().toList();

  private static List<String> texts(Dataset dataset) {
    try (Stream<Element> elements = dataset.stream()) {
      return elements.map(element -> element.tensor().toText()).toList();
    }
  }

  static List<Long> numbers(Dataset dataset) {
    try (Stream<Element> elements = dataset.stream()) {
      return elements.map(element -> element.tensor().toLong()).toList();
    }
  }

  @Test
  default void recordFilesAreWrittenFoundAndRead() {
    for (String name : List.of("a", "b")) {
      try (TfRecordWriter writer =
          TfRecords.writer(directory("in[1]").resolve(name + ".tfrecord"))) {
        writer.write((name + 1).getBytes(UTF_8));
        writer.write((name + 2).getBytes(UTF_8));
      }
    }
    assertThat(texts(Dataset.tfRecords(at("in[1]"), "*.tfrecord")))
        .containsExactly("a1", "a2", "b1", "b2");
    assertThat(FileOps.list(at("in[1]"))).containsExactly("a.tfrecord", "b.tfrecord");
  }

  @Test
  default void anIteratorResumesInTheMiddleOfAFile() {
    Dataset lines = Dataset.textLines(file("lines.txt", "one\ntwo\nthree\n"));
    try (DatasetIterator first = lines.iterator();
        DatasetIterator second = lines.iterator()) {
      assertThat(first.next().tensor().toText()).isEqualTo("one");
      second.restore(first.save());
      assertThat(second.next().tensor().toText()).isEqualTo("two");
    }
  }

  @Test
  default void aDatasetIsSavedAndLoaded() {
    Dataset.range(10)
        .save(at("saved"), Compression.SNAPPY, element -> element.tensor().floorMod(2));
    assertThat(numbers(Dataset.load(at("saved")))).containsExactlyInAnyOrderElementsOf(TEN);
  }

  @Test
  default void aSnapshotAndACacheAreReadBackWithoutTheirSource() {
    Dataset lines = Dataset.textLines(file("lines.txt", "one\ntwo\n"));
    List<Dataset> stored =
        List.of(lines.snapshot(at("snapshot")), lines.cache(directory("c").resolve("cache")));
    stored.forEach(dataset -> assertThat(texts(dataset)).containsExactly("one", "two"));
    FileOps.deleteFile(at("lines.txt"));
    stored.forEach(dataset -> assertThat(texts(dataset)).containsExactly("one", "two"));
  }
}
