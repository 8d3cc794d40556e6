package dev.millrace.spi;

import static dev.millrace.Tf.tensor;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.StatusCode.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Context;
import dev.millrace.Device;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class CustomDeviceTest {
  private static final String TASK = "/job:localhost/replica:0/task:0";

  private final Context context = Context.builder().cpuDevices(2).build();

  /** Holds an ordinary tensor, and counts what it is asked. */
  private record Box(Tensor inner, AtomicInteger asked, AtomicInteger freed)
      implements CustomValue {
    @Override
    public Shape shape() {
      asked.incrementAndGet();
      return inner.shape();
    }

    @Override
    public void free() {
      freed.incrementAndGet();
    }
  }

  private static class Boxes implements CustomDevice {
    final CustomTensors self;
    final List<PlacedOp> ops = new ArrayList<>();
    final List<String> events = new ArrayList<>();
    final AtomicInteger asked = new AtomicInteger();
    final AtomicInteger freed = new AtomicInteger();

    Boxes(CustomTensors self) {
      this.self = self;
    }

    Tensor box(Tensor inner) {
      return self.wrap(inner.dtype(), new Box(inner, asked, freed));
    }

    Tensor open(Tensor tensor) {
      return self.owns(tensor) ? ((Box) self.unwrap(tensor)).inner : tensor;
    }

    @Override
    public List<Tensor> execute(PlacedOp op) {
      ops.add(op);
      return op.runOn(Device.cpu(0), op.inputs().stream().map(this::open).toList()).stream()
          .map(this::box)
          .toList();
    }

    @Override
    public Tensor copyIn(Tensor source) {
      events.add("in");
      return box(source);
    }

    @Override
    public Tensor copyOut(Tensor source, Device target) {
      events.add("out");
      return open(source).copyTo(target);
    }

    @Override
    public void close() {
      events.add("close");
    }
  }

  @AfterEach
  void close() {
    context.close();
  }

  private Boxes boxes(int index) {
    return CustomDevice.register(context, TASK + "/device:BOX:" + index, Boxes::new);
  }

  @Test
  @DisplayName("DEV-09 a name is full and new, and cleanup runs exactly once")
  void registration() {
    Boxes accepted = boxes(0);
    Map.of(
            "BOX:1",
            INVALID_ARGUMENT,
            TASK + "/device:BOX:0",
            ALREADY_EXISTS,
            TASK + "/device:CPU:1",
            ALREADY_EXISTS)
        .forEach((name, code) -> {
          var refused = new AtomicReference<Boxes>();
          assertFails(
              code,
              () ->
                  CustomDevice.register(
                      context, name, self -> refused.updateAndGet(_ -> new Boxes(self))));
          assertThat(Objects.requireNonNull(refused.get()).events).containsExactly("close");
        });
    assertThat(context.devices()).hasSize(2);
    assertThat(accepted.events).isEmpty();
    context.close();
    context.close();
    assertThat(accepted.events).containsExactly("close");
  }

  @Test
  @DisplayName(
      "DEV-10 the device gets ops and calls as they are, and its answer goes back unchanged")
  void execution() {
    Boxes device = boxes(0);
    Device name = device.self.device();
    Tensor x = tensor(new float[][] {{1, 2}});
    context.run(() -> {
      Tensor y = name.run(() -> Raw.matMul(x, x, o -> o.transposeB(true)));
      PlacedOp op = device.ops.getFirst();
      assertThat(op.name()).isEqualTo("MatMul");
      assertThat(op.attributes().getBoolean("transpose_b")).isTrue();
      assertThat(op.requestedDevice()).contains(name);
      assertThat(op.inputs()).containsExactly(x, x);
      assertThat(device.open(y).toFloat()).isEqualTo(5);

      Tensor called = name.run(() -> Tf.function((Tensor in) -> in.add(y)).call(x));
      assertThat(device.ops.getLast().inputs()).containsExactly(x, y);
      assertThat(device.open(called).toFloatArray()).containsExactly(6, 7);

      MillraceException mine = ABORTED.error("No.");
      Device refusing = Device.of(TASK + "/device:NO:0");
      CustomDevice.register(
          context,
          refusing.name(),
          _ ->
              _ -> {
                throw mine;
              });
      assertThatThrownBy(() -> refusing.run(x::square)).isSameAs(mine);
    });
  }

  @Test
  @DisplayName("DEV-11 an op without a request follows its input, but not to two devices")
  void followsInputs() {
    Boxes first = boxes(0);
    Boxes second = boxes(1);
    context.run(() -> {
      Tensor x = first.box(tensor(3f));
      assertThat(first.open(x.add(1)).toFloat()).isEqualTo(4);
      assertThat(first.ops.getFirst().requestedDevice()).isEmpty();
      assertFails(INVALID_ARGUMENT, () -> x.add(second.box(tensor(1f))))
          .hasMessageContainingAll("BOX:0", "BOX:1");
    });
  }

  @Test
  @DisplayName("DEV-12 a physical request copies inputs out, unless the first resource is custom")
  void physicalRequest() {
    Boxes device = boxes(0);
    context.run(() -> {
      Tensor y = Device.cpu(1).run(() -> device.box(tensor(3f)).square());
      assertThat(y.device().name()).endsWith("CPU:1");
      assertThat(y.toFloat()).isEqualTo(9);
      assertThat(device.events).containsExactly("out");
      assertThat(device.ops).isEmpty();

      Variable v = device.self.device().run(() -> Tf.variable(tensor(2f)));
      assertThat(device.self.owns(Device.cpu(1).run(v::value))).isTrue();

      Tensor kept = bare().wrap(DType.FLOAT32, Shape::scalar);
      assertFails(UNIMPLEMENTED, () -> Device.cpu(1).run(kept::square));
    });
  }

  /** Registers a device that overrides nothing. */
  private CustomTensors bare() {
    List<CustomTensors> made = new ArrayList<>();
    CustomDevice.register(
        context,
        TASK + "/device:BARE:0",
        self -> {
          made.add(self);
          return _ -> List.of();
        });
    return made.getFirst();
  }

  @Test
  @DisplayName("DEV-13 a device's own rule decides, when all custom inputs are on it")
  void ownRule() {
    Boxes device =
        CustomDevice.register(
            context,
            TASK + "/device:BOX:0",
            self ->
                new Boxes(self) {
                  @Override
                  public boolean attracts(PlacedOp op) {
                    events.add("asked");
                    return op.name().equals("Square");
                  }
                });
    Boxes other = boxes(1);
    context.run(() -> {
      Tensor x = device.box(tensor(3f));
      assertThat(device.self.owns(Device.cpu(1).run(x::square))).isTrue();
      assertThat(device.self.owns(x.add(1))).isFalse();
      assertThat(Device.cpu(1).run(() -> x.add(other.box(tensor(1f)))).toFloat()).isEqualTo(4);
      assertThat(device.events).containsExactly("asked", "asked", "out", "out");
    });
  }

  @Test
  @DisplayName("DEV-14 the destination copies in, or else the source out, and packing is delegated")
  void copies() {
    Boxes source = boxes(0);
    Boxes packer =
        CustomDevice.register(
            context,
            TASK + "/device:BOX:1",
            self ->
                new Boxes(self) {
                  @Override
                  public Tensor pack(List<Tensor> components) {
                    return box(tensor(components.size()));
                  }
                });
    context.run(() -> {
      Tensor x = tensor(3f).copyTo(source.self.device());
      Tensor y = x.copyTo(packer.self.device());
      assertThat(source.events).containsExactly("in");
      assertThat(packer.events).containsExactly("in");
      assertThat(x.copyTo(Device.cpu(1)).toFloat()).isEqualTo(3);
      assertThat(source.events).containsExactly("in", "out");
      assertFails(UNIMPLEMENTED, () -> context.pack(List.of(x, x)));
      assertThat(context.pack(List.of(y, y)).toInt()).isEqualTo(2);
    });
  }

  @Test
  @Timeout(60)
  @DisplayName("DEV-15 a value is asked for its shape late, prints itself and is freed once")
  void values() throws InterruptedException {
    Boxes device = boxes(0);
    Tensor x = device.box(tensor(1f, 2f));
    Tensor y = context.run(x::square);
    assertThat(device.asked).hasValue(0);
    assertThat(y.toString()).isEqualTo("float32[2] <on " + TASK + "/device:BOX:0>");
    assertThat(device.freed).hasValue(0);
    x.release();
    x.release();
    assertThat(device.freed).hasValue(1);
    assertFails(INVALID_ARGUMENT, () -> context.run(x::square));
    assertThat(y.shape()).isEqualTo(Shape.of(2));

    var freed = new CountDownLatch(1);
    assertThat(
            device
                .self
                .wrap(
                    DType.INT32,
                    new CustomValue() {
                      @Override
                      public Shape shape() {
                        return Shape.scalar();
                      }

                      @Override
                      public Optional<String> describe() {
                        return Optional.of("mine");
                      }

                      @Override
                      public void free() {
                        freed.countDown();
                      }
                    })
                .toString())
        .isEqualTo("mine");
    while (!freed.await(50, TimeUnit.MILLISECONDS)) {
      System.gc();
    }
  }

  @Test
  void aDeviceThatGivesTheWrongOutputsIsReported() {
    Device device = bare().device();
    assertFails(INTERNAL, () -> context.run(() -> device.run(() -> tensor(1f).square())))
        .hasMessageContainingAll("BARE:0", "Square");
  }
}
