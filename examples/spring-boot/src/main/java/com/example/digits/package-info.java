/** A Spring Boot service around one model. */
@NullMarked
package com.example.digits;

import org.jspecify.annotations.NullMarked;
