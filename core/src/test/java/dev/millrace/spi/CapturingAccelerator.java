package dev.millrace.spi;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.types.MillraceException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** A device that captures its work, and fails a test that breaks the contract of doing so. */
final class CapturingAccelerator extends MirrorAccelerator implements CapturingStream {
  int captures;
  int launches;
  int openGraphs;
  int copyCalls;
  long bytesCopied;
  MillraceException captureFailure;

  private List<Runnable> captured;
  private int queuedLaunches;

  private void assertNoCapture() {
    assertThat(captured).as("the work of a capture in progress").isNull();
  }

  @Override
  synchronized void queue(Runnable work) {
    if (captured != null) {
      captured.add(work);
    } else {
      super.queue(work);
    }
  }

  @Override
  public synchronized void upload(MemorySegment source, DeviceMemory target) {
    assertNoCapture();
    super.upload(source, target);
  }

  @Override
  public synchronized DeviceEvent record() {
    assertNoCapture();
    DeviceEvent event = super.record();
    return () -> {
      synchronized (this) {
        queuedLaunches = 0;
        event.await();
      }
    };
  }

  @Override
  public synchronized void free(DeviceMemory memory) {
    assertNoCapture();
    super.free(memory);
  }

  @Override
  public synchronized void copy(List<Copy> copies) {
    assertNoCapture();
    assertThat(copies.stream().map(Copy::target))
        .doesNotHaveDuplicates()
        .doesNotContainAnyElementsOf(copies.stream().map(Copy::source).toList());
    copyCalls++;
    for (Copy copy : copies) {
      assertThat(copy.bytes()).isPositive();
      bytesCopied += copy.bytes();
      queue(() ->
          ((Block) copy.target())
              .bytes()
              .copyFrom(((Block) copy.source()).bytes().asSlice(0, copy.bytes())));
    }
  }

  @Override
  public synchronized DeviceGraph capture(Runnable work) {
    assertNoCapture();
    captures++;
    List<Runnable> kernels = new ArrayList<>();
    captured = kernels;
    try {
      work.run();
    } finally {
      captured = null;
    }
    if (captureFailure != null) {
      throw captureFailure;
    }
    openGraphs++;
    return new DeviceGraph() {
      private boolean isClosed;

      @Override
      public void launch() {
        synchronized (CapturingAccelerator.this) {
          assertThat(isClosed).isFalse();
          launches++;
          queuedLaunches++;
          kernels.forEach(CapturingAccelerator.this::queue);
        }
      }

      @Override
      public void close() {
        synchronized (CapturingAccelerator.this) {
          assertThat(isClosed).isFalse();
          assertThat(queuedLaunches).isZero();
          isClosed = true;
          openGraphs--;
        }
      }
    };
  }
}
