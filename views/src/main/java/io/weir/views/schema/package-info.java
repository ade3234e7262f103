/** Avro, Protobuf and framed JSON: their schemas, and their payloads as JSON. */
@NullMarked
package io.weir.views.schema;

import org.jspecify.annotations.NullMarked;
