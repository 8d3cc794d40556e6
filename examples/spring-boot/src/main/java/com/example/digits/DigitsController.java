package com.example.digits;

import static dev.millrace.Tf.tensor;
import static java.util.Objects.requireNonNull;

import dev.millrace.Tensor;
import dev.millrace.serving.ServedModel;
import dev.millrace.types.MillraceException;
import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class DigitsController {
  record Reading(long digit, float confidence) {}

  private final ServedModel digits;

  DigitsController(ServedModel digits) {
    this.digits = digits;
  }

  @PostMapping(path = "/digit", consumes = "text/plain")
  Reading read(@RequestBody String drawing) {
    Map<String, Tensor> outputs = digits.call(Map.of("drawing", tensor(drawing)));
    return new Reading(
        requireNonNull(outputs.get("digit")).toLong(),
        requireNonNull(outputs.get("confidence")).toFloat());
  }

  @ExceptionHandler
  ProblemDetail failed(MillraceException failure) {
    HttpStatus status =
        switch (failure.code()) {
          case INVALID_ARGUMENT -> HttpStatus.BAD_REQUEST;
          case RESOURCE_EXHAUSTED, UNAVAILABLE -> HttpStatus.SERVICE_UNAVAILABLE;
          case DEADLINE_EXCEEDED -> HttpStatus.GATEWAY_TIMEOUT;
          default -> HttpStatus.INTERNAL_SERVER_ERROR;
        };
    return ProblemDetail.forStatusAndDetail(status, failure.getMessage());
  }
}
