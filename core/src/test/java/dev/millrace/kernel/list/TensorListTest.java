package dev.millrace.kernel.list;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TensorListTest {
  private static final TensorList EMPTY =
      TensorList.empty(DType.INT32, Shape.scalar(), TensorList.UNLIMITED);

  @Test
  void everyVersionKeepsItsElements() {
    var random = new SplittableRandom(5);
    TensorList list = EMPTY;
    List<Integer> model = new ArrayList<>();
    Map<TensorList, List<Integer>> versions = new HashMap<>();
    for (int step = 0; step < 3000; step++) {
      if (random.nextInt(40) == 0) {
        list = list.resized(random.nextInt(600));
        model.addAll(Collections.nCopies(list.size(), -1));
        model.subList(list.size(), model.size()).clear();
      } else if (model.isEmpty() || random.nextBoolean()) {
        list = list.pushed(HostTensor.scalar(step));
        model.add(step);
      } else {
        int index = random.nextInt(model.size());
        list = list.with(index, HostTensor.scalar(step));
        model.set(index, step);
      }
      if (step % 10 == 0) {
        versions.put(list, List.copyOf(model));
      }
    }
    versions.forEach((version, expected) -> assertThat(values(version)).isEqualTo(expected));
  }

  private static List<Integer> values(TensorList list) {
    return IntStream.range(0, list.size())
        .mapToObj(list::get)
        .map(value -> value == null ? -1 : value.asInt())
        .toList();
  }

  @Test
  void unsetElementsTakeNoSpace() {
    int last = Integer.MAX_VALUE - 1;
    TensorList list = EMPTY.resized(Integer.MAX_VALUE).with(last, HostTensor.scalar(7));
    assertThat(list.get(last)).extracting(HostTensor::asInt).isEqualTo(7);
    assertThat(list.resized(last).resized(Integer.MAX_VALUE).get(last)).isNull();
  }

  @Test
  void unsetElementsStackAsZerosShapedLikeTheOthers() {
    Attributes floats = Attributes.of("element_dtype", DType.FLOAT32);
    HostTensor anyShape = HostTensor.scalar(-1);
    HostTensor unset = Ops.one("TensorListReserve", floats, anyShape, HostTensor.scalar(2));
    HostTensor list =
        Ops.one("TensorListSetItem", unset, HostTensor.scalar(1), HostTensor.vector(3f, 4f));
    assertThat(Ops.one("TensorListStack", floats, list, anyShape).toFloats())
        .containsExactly(0, 0, 3, 4);
    assertThatThrownBy(() -> Ops.one("TensorListStack", floats, unset, anyShape))
        .hasMessageContaining("No element is set");
  }

  @Test
  void addsElementByElement() {
    TensorList a = EMPTY.pushed(HostTensor.scalar(1)).resized(3);
    TensorList b = EMPTY.pushed(HostTensor.scalar(2)).pushed(HostTensor.scalar(5)).resized(3);
    assertThat(values(a.add(b, (x, y) -> HostTensor.scalar(x.asInt() + y.asInt()))))
        .containsExactly(3, 5, -1);
    assertThat(values(b.zerosLike())).containsExactly(0, 0, -1);
  }

  @Test
  void refusesWhatDoesNotFit() {
    assertThatThrownBy(() -> EMPTY.pushed(HostTensor.scalar(1f)))
        .hasMessageContaining("int32, not float32");
    assertThatThrownBy(() -> EMPTY.pushed(HostTensor.vector(1))).hasMessageContaining("shape [1]");
    assertThatThrownBy(
            () -> TensorList.empty(DType.INT32, Shape.scalar(), 0).pushed(HostTensor.scalar(1)))
        .hasMessageContaining("full");
  }
}
